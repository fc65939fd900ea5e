from urllib.parse import unquote, urlsplit

import pytest

from support.pages import PAGES, anchors, links, page_name
from support.project import REPOSITORY


def local_links(page):
    for link in links(page.read_text("utf-8")):
        parts = urlsplit(link)
        if not parts.scheme:
            target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
            yield link, target, unquote(parts.fragment)


def broken_links(page):
    return [
        link
        for link, target, anchor in local_links(page)
        if not target.exists()
        or (anchor and target.suffix == ".md" and anchor not in anchors(target.read_text("utf-8")))
    ]


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_the_readme_lists_every_page():
    listed = {target for _, target, _ in local_links(REPOSITORY / "README.md")}
    assert sorted(map(page_name, set(REPOSITORY.glob("docs/**/*.md")) - listed)) == []


def test_missing_files_and_headings_are_noticed(project):
    project.write("b.md", "# The `check` command\n## 中文\n## 中文\n```\n# Comment\n```\n")
    page = project.write(
        "a.md",
        """
        [1](b.md#the-check-command) [2](b.md#中文-1) `[3](code.md)` [4](https://example.test/x)
        [`5`](gone.md) [6](b.md#comment) <img src="gone.png">
        """,
    )
    assert broken_links(page) == ["gone.md", "b.md#comment", "gone.png"]
