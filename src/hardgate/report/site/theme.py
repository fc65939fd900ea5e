"""Puts pages into the Material theme with MkDocs."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hardgate.clients.shipped import shipped
from hardgate.messages import Message, current_language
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

    for page in pages:
        # The body travels as front matter, so Markdown never reads users' text. MkDocs writes
        # a `title` unescaped, hence `heading`.
        meta = {"heading": visible(page.title), "section": page.section, "html": page.html}
        source = (work / "pages" / page.address).with_suffix(".md")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f"---\n{json.dumps(meta, ensure_ascii=False)}\n---\n", "utf-8")
    settings = {
        "INHERIT": str(shipped("site") / "mkdocs.yml"),
        "docs_dir": str(work / "pages"),
        "site_dir": str(out),
        "theme": {"custom_dir": str(shipped("site") / "theme"), "language": current_language()},
        "extra": {
            "header": {root: render("header.html", root=root) for root in ("", "../")},
            "footer": str(Message("site.nav.footer")),
        },
    }
    (work / "mkdocs.yml").write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
    config = load_config(str(work / "mkdocs.yml"))
    for palette in config.theme["palette"]:
        palette["toggle"]["name"] = str(Message(f"site.nav.theme.{palette['toggle']['name']}"))
    build(config)
    # These need the site's final address, which is not known.
    for name in ("404.html", "sitemap.xml", "sitemap.xml.gz"):
        (out / name).unlink(missing_ok=True)
