"""The project that MkDocs builds, built by Zensical."""

import re
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from hardgate.report.site import build
from hardgate.report.site.links import change_page
from hardgate.report.site.theme_project import build_pages, write_project
from support.in_process import QuickProject

MARKUP = "</title><img src=x onerror=hit=1>{{ 7*7 }}{% raw %}[a](b.md) *c* \\ '\"\n---\n# 标题 🙂"
PARTS = (r"<title>.*?</title>", r"<header.*?</form>", r"<article.*</article>", r"<html[^>]*>")


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """One Chinese site by Zensical, and the same pages by MkDocs."""
    folder = tmp_path_factory.mktemp("zensical")
    project = QuickProject(folder / "project")
    project.suite(name=MARKUP, cases=[{"id": "门票", "say": MARKUP, "expected": "别的"}])
    project.commit(MARKUP)
    report = project.run("--out", folder / "run").report

    def build_with_both(pages, work, out):
        pages = list(pages)
        build_pages(pages, folder / "mkdocs", folder / "mkdocs/site")
        zensical = [sys.executable, "-m", "zensical", "build", "--strict", "--config-file"]
        # In a network namespace of its own, it can reach no host.
        command = ["unshare", "-rn", *zensical, write_project(pages, work, out)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    with patch.object(build, "build_pages", build_with_both):
        arguments = (folder / "run", "--language", "zh", "--out", folder / "site")
        assert project.hardgate("site", *arguments).code == 0
    return SimpleNamespace(
        zensical=folder / "site", mkdocs=folder / "mkdocs/site", change=change_page(report["id"])
    )


def pages_of(site):
    found = {path.relative_to(site).as_posix(): path for path in site.rglob("*.html")}
    found.pop("404.html", None)
    return {
        address: [re.search(part, path.read_text("utf-8"), re.S)[0] for part in PARTS]
        for address, path in found.items()
    }


def test_each_page_is_at_the_same_address_with_the_same_content(sites):
    ours, theirs = pages_of(sites.mkdocs), pages_of(sites.zensical)
    assert "zensical-" in (sites.zensical / "index.html").read_text("utf-8")
    assert {"index.html", sites.change} < ours.keys() == theirs.keys()
    for address, (title, *body) in ours.items():
        # The two escape a title with different entities. The browser's test reads one.
        assert body == theirs[address][1:], address
        assert title.count("<") == theirs[address][0].count("<") == 2


def test_its_pages_work_in_a_browser_and_keep_text_as_text(sites, page):
    """The `page` fixture fails on a missing asset, a script's error or another host."""
    for address in ("compare.html", sites.change):
        page.goto((sites.zensical / address).as_uri())
        assert page.locator(".tabs [aria-current]").count() == 1
        assert page.evaluate("window.hit") is None
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert MARKUP.splitlines()[0] in page.title()
    assert MARKUP.splitlines()[0] in page.inner_text("h1")

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    for _ in range(2):
        toggle = page.locator("[data-md-component=palette] label:visible")
        assert not toggle.get_attribute("title").isascii()
        toggle.click()
    page.wait_for_selector("body[data-md-color-scheme=slate]")
    assert background() != light

    page.fill(".search input", "门票")
    page.locator(".search .results a").first.click()
    assert "门票" in page.inner_text(".case:target")
