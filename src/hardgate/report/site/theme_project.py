"""Puts finished pages into the Material theme, as a project that MkDocs and Zensical both build."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import yaml

from hardgate.clients.files import shipped
from hardgate.messages import Message, current_language
from hardgate.model.values import Json
from hardgate.report.site.rendering import render, visible


class Page(NamedTuple):
    address: str
    section: str
    """The address of the tab that it belongs under."""
    title: str
    html: str


def build_pages(pages: Iterable[Page], work: Path, out: Path) -> None:
    # MkDocs is slow to import, and only this needs it.
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    build(load_config(str(write_project(pages, work, out))))
    # These need the site's final address, which is not known.
    for name in ("404.html", "sitemap.xml", "sitemap.xml.gz"):
        (out / name).unlink(missing_ok=True)


def write_project(pages: Iterable[Page], work: Path, out: Path) -> Path:
    """Gives the project's configuration file. Zensical needs `out` to lie inside `work`."""
    for page in pages:
        # The body travels as front matter, so Markdown never reads users' text. MkDocs writes
        # a `title` unescaped, hence `heading`.
        meta = {"heading": visible(page.title), "section": page.section, "html": page.html}
        source = (work / "pages" / page.address).with_suffix(".md")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f"---\n{json.dumps(meta, ensure_ascii=False)}\n---\n", "utf-8")
    shared = shipped("site") / "mkdocs.yml"
    settings = {
        "INHERIT": str(shared),
        "docs_dir": "pages",
        "site_dir": out.relative_to(work).as_posix(),
        "theme": {
            "custom_dir": str(shipped("site") / "theme"),
            "language": current_language(),
            "palette": _worded_palettes(shared),
        },
        "extra": {
            "header": {root: render("header.html", root=root) for root in ("", "../")},
            "footer": str(Message("site.nav.footer")),
        },
    }
    (work / "mkdocs.yml").write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
    return work / "mkdocs.yml"


def _worded_palettes(settings: Path) -> Json:
    palettes = yaml.safe_load(settings.read_bytes())["theme"]["palette"]
    for toggle in (palette["toggle"] for palette in palettes):
        toggle["name"] = str(Message(f"site.nav.theme.{toggle['name']}"))
    return palettes
