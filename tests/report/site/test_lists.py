"""Filters, search and links to cases, in a browser. Unless a test says so, from a folder."""

import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from hardgate.report.site import build, search
from hardgate.report.site.links import case_anchor, change_page, suite_page
from support.in_process import QuickProject
from support.needs import axe
from support.project import user_environment

FILLER = "这是一段很长的回答，㈱ﬁ 用来占位。" * 300
STATUS = ".filters [role=status]"
IDS = ".case .id"
HITS = ".results a"


def write_texts(project, *, changed):
    def either(old, new):
        return new if changed else old

    outputs = {f"n{number:03}": either("same", "other") for number in range(150)}
    outputs |= {
        "long": FILLER + either("结尾，天气晴朗。", "结尾，天气糟糕。never") + FILLER,
        "escaped": json.dumps({"inner": json.dumps({"say": either("好", "𠮷野家退款")})}),
        "mended": either("never", "fine"),
        either("old-name", "new-name"): "kept \u202e\udc00 mirrored",
    }
    outputs |= either({"forgotten": "dropped later"}, {})
    rows = (json.dumps({"id": name, "output": output}) for name, output in outputs.items())
    project.write("texts.jsonl", "\n".join(rows).encode())
    cases = {name: {"id": name, "category": "plain", "ask": name[:4]} for name in outputs}
    cases["long"] |= {"category": "长文", "ask": FILLER + "deepinput"}
    cases[either("old-name", "new-name")]["ask"] = "renamed"
    target = {"recorded": {"file": "texts.jsonl", "fields": {"id": "id", "output": "output"}}}
    checks = [{"not_contains": "never"}]
    project.write(
        "texts.eval.yml", {"target": target, "checks": checks, "cases": [*cases.values()]}
    )
    project.write("app.sh", either("echo ok", "echo segfaulted >&2; kill -9 $$"))


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A first run and a change, built as they are and, in Chinese, with next to no room."""
    work = tmp_path_factory.mktemp("lists")
    project = QuickProject(work / "project")
    app = {"target": {"command": ["sh", "app.sh"]}, "cases": [{"id": "crash", "expected": "ok"}]}
    project.write("app.eval.yml", app)
    write_texts(project, changed=False)
    project.commit("Start")
    # Two commits of one second have no order.
    earlier = user_environment(GIT_COMMITTER_DATE="2020-01-01T00:00:00Z")
    amend = ["git", "commit", "-q", "--amend", "--no-edit"]
    subprocess.run(amend, cwd=project.root, env=earlier, check=True)
    project.run("--out", work / "runs/first")
    write_texts(project, changed=True)
    project.write("private.eval.yml", app | {"store": "status"})
    project.commit("Reword")
    change = change_page(project.check("--out", work / "runs/second").report["id"])

    def built(name, *options):
        done = project.hardgate("site", work / "runs", "--out", work / name, *options)
        assert done.code == 0, done.stderr
        return (work / name).as_uri()

    whole = built("whole")
    with (
        patch.object(search, "_POOL_BYTES", 10_000),
        patch.object(build, "RunIndex", partial(build.RunIndex, cards_left=10)),
    ):
        tight = built("tight", "--language", "zh")
    return SimpleNamespace(work=work, whole=whole, tight=tight, change=change, built=built)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(sites):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=sites.work)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/whole"
        server.shutdown()


def card(page, case):
    return page.locator(f'[id="{case_anchor("texts", case)}"]')


def address(page):
    parts = urlsplit(page.evaluate("location.href"))
    return dict(parse_qsl(parts.query)), parts.fragment


def test_filters_and_the_open_case_survive_reload_and_back(page, sites):
    page.goto(f"{sites.whole}/{sites.change}")
    steps = page.evaluate("history.length")
    page.select_option("[name=kind]", "output_changed")
    page.locator("[name=text]").press_sequentially("n14")
    expect(page.locator(STATUS)).to_have_text("Showing 10 of 10")
    page.click("text=Collapse all")
    card(page, "n145").locator(".id").click()
    wanted = {"kind": "output_changed", "text": "n14", "open": "none"}
    assert address(page) == (wanted, "case.texts.n145")
    assert page.evaluate("history.length") == steps + 2
    page.reload()
    expect(page.locator(".case[open] .id")).to_have_text(["n145"])
    expect(card(page, "n145")).to_be_in_viewport()
    expect(page.locator(IDS)).to_have_count(10)
    page.go_back()
    expect(page.locator(STATUS)).to_have_text("Showing 40 of 151")
    expect(page.locator("[name=text]")).to_have_value("")
    page.click(".more")
    page.reload()
    expect(page.locator(IDS)).to_have_count(140)
    page.go_back()
    expect(page.locator(IDS).first).to_have_text("crash")
    expect(page.locator("[name=kind]")).to_have_value("")


def test_back_returns_to_the_results_of_a_search_over_http(served, page):
    page.goto(f"{served}/{suite_page('texts')}")
    steps = page.evaluate("history.length")
    page.locator(".search input").press_sequentially("天气糟糕")
    expect(page.locator(".results mark").first).to_have_text("天气糟糕")
    assert (address(page), page.evaluate("history.length")) == (({"q": "天气糟糕"}, ""), steps + 1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(card(page, "long")).to_have_attribute("open", "")
    expect(page.locator(".results")).to_be_hidden()
    page.go_back()
    expect(page.locator(HITS).first).to_be_visible()
    page.press(".search input", "Escape")
    page.reload()
    expect(page.locator(".search input")).to_have_value("天气糟糕")
    expect(page.locator(".results")).to_be_hidden()


def test_the_filter_of_changes_is_in_the_address(page, sites):
    page.goto(f"{sites.whole}/changes.html?text=start&verdict=nonsense")
    rows = page.locator(".changes > li:visible")
    expect(rows).to_contain_text(["Start"])
    page.select_option("[name=verdict]", "pass")
    page.reload()
    expect(page.locator(STATUS)).to_have_text("Nothing matches.")
    page.go_back()
    expect(rows).to_have_count(1)


def test_a_link_reaches_a_case_that_is_late_renamed_or_filtered_out(page, sites):
    suite = f"{sites.whole}/{suite_page('texts')}"
    page.goto(f"{suite}?kind=fail#case.texts.n149")
    expect(card(page, "n149")).to_be_in_viewport()
    assert address(page) == ({}, "case.texts.n149")
    page.goto(f"{suite}#case.texts.old-name")
    expect(card(page, "new-name")).to_have_attribute("open", "")
    page.goto(f"{suite}#case.texts.no-such")
    expect(page.locator(".list-limits")).to_have_text("The linked case is not shown on this page.")


def test_both_searches_find_words_deep_in_a_text_and_behind_escapes(page, sites):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    page.goto(f"{sites.whole}/{sites.change}")
    assert [url for url in loaded if "/data/" in url] == []
    for typed, case, around in (
        ("天气糟糕", "long", "用来占位。结尾，天气糟糕。never"),
        ("晴朗", "long", "天气晴朗。"),
        ("DeepInput", "long", "占位。deepinput"),
        ("𠮷野家", "escaped", "𠮷野家退款"),
        ("\\u9000\\u6b3e", "escaped", "𠮷野家退款"),
        ("segfaulted", "crash", "segfaulted"),
    ):
        page.fill("[name=text]", typed)
        expect(page.locator(".hit").first).to_contain_text(around)
        expect(page.locator(IDS).first).to_have_text(case)
        page.fill(".search input", typed)
        expect(page.locator(HITS).first).to_contain_text(around)
        expect(page.locator(f"{HITS} b").first).to_have_text(case)
    page.fill(".search input", "never 糟糕 结尾")
    expect(page.locator(HITS).first.locator("mark")).to_have_text(["结尾", "糟糕", "never"])
    page.fill(".search input", "mirrored")
    expect(page.locator(HITS).first).to_contain_text("kept mirrored")
    page.fill(".search input", "other")
    page.click(".results button")
    expect(page.locator(HITS).nth(30)).to_be_focused()
    pool = "".join(path.read_text() for path in sites.work.glob("whole/data/texts/*"))
    assert pool.count("deepinput") == 1


def test_search_says_what_it_does_not_cover(page, sites):
    page.goto(f"{sites.whole}/index.html?q=forgotten")
    expect(page.locator(HITS).first).to_contain_text("no page shows its input or output")
    page.fill(".search input", "没有这个词")
    for words in ("Nothing matches.", "of 1 suite were not stored", "only by its id"):
        expect(page.locator(".results")).to_contain_text(words)
    page.goto(f"{sites.tight}/{sites.change}?q=deepinput&text=deepinput")
    for words in ("没有匹配", "只搜索了部分文本", "其文本不在搜索范围内"):
        expect(page.locator(".results")).to_contain_text(words)
    expect(page.locator(".list-limits p")).to_contain_text(["筛选也找不到", "只搜索了部分文本"])


def test_a_results_only_site_searches_no_input_or_output_and_says_so(sites):
    # The pages are most of a build's cost, and play no part in this.
    with patch.object(build, "build_pages"):
        sites.built("public", "--results-only")
    data = sites.work / "public/data"
    pool = "".join(path.read_text() for path in data.glob("texts/*"))
    assert "mended" in pool
    assert [word for word in ("天气", "deepinput", "segfaulted", "never") if word in pool] == []
    for index in ("search.js", "suites/texts/texts.js"):
        assert "withheld from this site" in (data / index).read_text()


def test_each_kind_has_the_header_s_count_also_where_cases_are_left_out(page, sites):
    page.goto(f"{sites.whole}/{sites.change}")
    counted = page.locator(".verdict a[href^='?kind=']").all_inner_texts()
    options = page.locator("[name=kind] option").all_inner_texts()[1:]
    assert options == ["{} ({})".format(*text[2:].rsplit(" ", 1)) for text in counted]
    assert "Output changed (151)" in options
    page.goto(f"{sites.tight}/{sites.change}")
    page.click(".verdict a[href='?kind=output_changed#cases']")
    expect(page.locator("[name=kind] option:checked")).to_have_text("输出变化（151）")
    expect(page.locator(STATUS)).to_contain_text("共 151 项")
    expect(page.locator("#cases")).to_be_in_viewport()
    left_out = 151 - page.locator(IDS).count()
    expect(page.locator(".list-limits")).to_contain_text(f"有 {left_out} 个用例未在此显示")
    page.select_option("[name=kind]", "fixed")
    expect(page.locator(IDS)).to_have_text(["mended"])
    expect(page.locator(".list-limits")).to_be_empty()


def test_a_link_is_copied_with_or_without_the_clipboard_api(page, sites):
    suite = f"{sites.whole}/{suite_page('texts')}"
    page.goto(f"{suite}?category=plain")
    page.click("text=Expand all")
    expect(page.locator(".case[open]")).to_have_count(40)
    for case, without in (("n001", ""), ("n002", "delete Navigator.prototype.clipboard")):
        page.evaluate(without)
        button = page.get_by_role("button", name=f"Copy a link to {case}")
        button.click()
        expect(page.locator(".toast[role=status]")).to_have_text("Link copied.")
        expect(button).to_be_focused()
        page.fill(".search input", "")
        page.keyboard.press("ControlOrMeta+v")
        expect(page.locator(".search input")).to_have_value(f"{suite}#case.texts.{case}")
        page.keyboard.press("Escape")
    page.evaluate("void (document.execCommand = () => false)")
    page.get_by_role("button", name="Copy a link to n003").click()
    expect(page.locator(".toast")).to_contain_text("in the address bar")
    assert address(page)[1] == "case.texts.n003"


def test_the_controls_fit_a_phone_and_are_accessible(page, sites):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{sites.tight}/{sites.change}?q=占位&text=占位&open=none")
    expect(page.locator(".results mark").first).to_be_visible()
    expect(page.locator(".hit mark")).to_be_visible()
    outside = page.locator(".tabs a, .search *, .filters label, .case-list button").evaluate_all(
        """all => all.filter(one => {
            const {left, right} = one.getBoundingClientRect();
            return left < 0 || right > 375;
        }).map(one => one.outerHTML)"""
    )
    assert outside == []
    page.add_script_tag(path=axe())
    found = page.evaluate(
        "axe.run('.search, .case-list', {preload: false, resultTypes: ['violations']})"
    )
    assert [rule["id"] for rule in found["violations"]] == []


def test_without_javascript_the_first_cases_show_and_no_dead_control_does(browser, sites):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{sites.whole}/{sites.change}")
        expect(page.locator(".case:visible")).to_have_count(40)
        expect(page.locator(".case-list :is(select, input, button):visible")).to_have_count(0)
        expect(page.locator(".case-list noscript p")).to_be_visible()
