"""The manual as MkDocs builds it."""

import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from mkdocs.config import load_config

from support.pages import anchors
from support.project import REPOSITORY

CONFIG, DOCS = REPOSITORY / "mkdocs.yml", REPOSITORY / "docs"


def build(config, out):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "-f", config, "-d", out]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Each page's HTML, by its source file."""
    out = tmp_path_factory.mktemp("manual")
    done = build(CONFIG, out)
    assert done.returncode == 0, done.stderr
    files = {page: out / page.relative_to(DOCS).with_suffix(".html") for page in DOCS.rglob("*.md")}
    return {page: BeautifulSoup(file.read_bytes(), "html.parser") for page, file in files.items()}


def test_headings_have_the_anchors_that_github_gives_them(built):
    for page, html in built.items():
        ids = {heading["id"] for heading in html.select("article :is(h1, h2, h3, h4, h5, h6)")}
        assert ids == anchors(page.read_text("utf-8")), f"does {page.name} repeat a heading?"


def test_no_page_loads_anything_from_another_host(built):
    tags = (tag for html in built.values() for tag in html.find_all(["link", "script", "img"]))
    assert {urlsplit(tag.get("src") or tag.get("href", "")).netloc for tag in tags} == {""}


def test_a_plain_build_does_not_empty_the_sources_of_the_report_site():
    assert load_config(str(CONFIG)).site_dir == str(REPOSITORY / "build/manual")


def test_broken_links_and_unlisted_pages_fail_the_build(project):
    config = project.write("mkdocs.yml", {"INHERIT": str(CONFIG), "nav": ["index.md"]})
    project.write("docs/index.md", "# Home\n[a](gone.md) [b](#nowhere) [c](../fixtures/chat)")
    project.write("docs/unlisted.md", "# Unlisted")
    done = build(config, project.root / "out")
    assert done.returncode == 1
    assert "Aborted with 4 warnings in strict mode" in done.stdout
    for name in ("gone.md", "#nowhere", "../fixtures/chat", "unlisted.md"):
        assert name in done.stderr
