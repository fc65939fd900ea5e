"""The grid of labelled runs and the picker, on real runs in a browser."""

import io
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from hardgate.messages import using_language
from hardgate.report.site.build import write_site
from hardgate.report.site.links import change_page, slug
from hardgate.store.runs import open_run
from support.in_process import QuickProject
from support.needs import axe
from support.project import REPOSITORY

HOSTILE = "</script><img src=x onerror=window.hit=1>"
PRIVATE = "only-for-us"
ESSAY = "".join(f"第 {n} 条：请带上身份证和照片，到服务大厅办理。\n" for n in range(200))
SHOWS_ITS_END = """(log) => {
    const text = document.createRange();
    text.selectNodeContents(log);
    const [all, box] = [text, log].map((one) => one.getBoundingClientRect());
    return all.top < box.top && all.bottom <= box.bottom;
}"""
APP = """
    case "$1 $2" in
      "essay "*) cat essay.txt ;;
      "shaky small") exec sleep 20 ;;
      "shaky tiny") seq 200 >&2; echo out of memory >&2; exit 3 ;;
      "hard large" | "shaky large" | easy*) echo "yes $3" ;;
      *) printf 'no \\033%s' "$3" ;;
    esac
"""


def write_suite(project, name, essay_id, *more):
    cases = [
        {"id": "easy", "ask": "easy", "checks": [{"contains": "yes"}]},
        {"id": essay_id, "ask": "essay", "checks": [{"contains": "免费"}]},
        {"id": HOSTILE, "ask": "hard", "checks": [{"contains": "yes"}]},
        {"id": "shaky", "ask": "shaky", "checks": [{"contains": "yes"}]},
        {"id": "tone", "ask": "easy too", "checks": [{"manual": "Is polite."}]},
        {"id": "later", "ask": "later", "expected": "x", "skip": "Not ready."},
        {"id": "never", "ask": "never", "checks": [{"contains": "yes"}]},
        *more,
    ]
    project.suite(
        name=name,
        trials=2,
        vars={"model": "large"},
        conditions={"model": "{{ model }}"},
        target={
            "command": ["sh", "app.sh", "{{ ask }}", "{{ model }}", "{{ who }}"],
            "timeout": "{{ 0.1 if (ask, model) == ('shaky', 'small') else 60 }}",
        },
        cases=[case | {"who": PRIVATE + HOSTILE} for case in cases],
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two models, a change that renames the suite and a case, a third model, another suite."""
    project = QuickProject(tmp_path_factory.mktemp("compare") / "project")
    made = {}

    def run(name, command, *flags):
        folder = project.root.parent / name
        done = project.hardgate(command, "--out", folder, *flags)
        assert done.code in (0, 1), done.stderr
        found = open_run(folder)
        # Runs that start within one second have no order.
        when = f"2030-01-{len(made) + 1:02}T00:00:00Z"
        made[name] = replace(found, report=replace(found.report, started_at=when))

    def run_model(name):
        run(name, "run", "--label", name, "--var", f"model={name}")

    project.write("app.sh", APP)
    project.write("essay.txt", f"{ESSAY}办理是免费的。")
    write_suite(project, "desk", "essay")
    project.commit("Start")
    run("first", "run")
    run_model("large")
    run_model("small")
    project.write("essay.txt", f"{ESSAY}办理是收费的。")
    write_suite(project, "问答", "长文")
    project.commit("Rename the suite and a case")
    run("renamed", "check")
    write_suite(project, "问答", "长文", {"id": "extra", "ask": "easy now", "expected": "x"})
    project.commit("Add a case")
    run_model("tiny")
    project.git("checkout", "-qb", "other")
    project.suite(name="smoke", store="status", cases=[{"id": "a", "say": "a", "expected": "b"}])
    run("smoke", "run")
    return SimpleNamespace(**made)


def build(runs, out, language="en", **options):
    with using_language(language):
        assert write_site(runs, out, **options).skipped == ()
    return out


@pytest.fixture(scope="module")
def site(runs, tmp_path_factory):
    everything = [*vars(runs).values(), part_of(runs.large)]
    return build(everything, tmp_path_factory.mktemp("site"))


def part_of(whole):
    """Its first case alone, under one more condition, which its `vary` does not name."""
    [suite] = whole.report.suites
    suite = replace(
        suite,
        policy=replace(suite.policy, vary=("model",)),
        conditions={"model": "large", "temp": 1},
        counts={"pass": 1},
        metrics={name: replace(one, value=1) for name, one in suite.metrics.items()},
    )
    with whole.open_cases() as lines:
        first = lines.readline()
    report = replace(whole.report, id="part", partial=True, suites=(suite,))
    return replace(whole, report=report, open_cases=lambda: io.BytesIO(first))


@pytest.fixture(scope="module")
def public_site(runs, tmp_path_factory):
    """In Chinese, results only, with twelve labels, one of which was kept without its cases."""
    copies = [
        replace(
            runs.small, report=replace(runs.small.report, id=f"c{n}", label=f"模型-{n}-preview")
        )
        for n in range(9)
    ]
    copies[0] = replace(copies[0], open_cases=None)
    everything = [*vars(runs).values(), *copies]
    return build(everything, tmp_path_factory.mktemp("public"), "zh", results_only=True)


def visit(page, site, query="", **pair):
    query += "".join(f"&{side}={slug(run.report.id)}" for side, run in pair.items())
    page.goto(f"{site.as_uri()}/compare.html?{query}")


def row(page, case):
    return page.locator(".matrix tbody tr", has=page.get_by_role("button", name=case, exact=True))


def statuses(page, case):
    expect(row(page, case)).to_be_visible()
    return row(page, case).locator(".mark").evaluate_all("all => all.map(one => one.ariaLabel)")


def pick(page, **pair):
    for side, run in pair.items():
        page.select_option(f"[name={side}]", slug(run.report.id))


def assert_accessible(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.add_script_tag(path=axe())
    options = {"preload": False, "resultTypes": ["violations"], "runOnly": ["wcag2a", "wcag2aa"]}
    found = page.evaluate("async o => (await axe.run('#content', o)).violations", options)
    assert [(rule["id"], rule["nodes"][0]["html"]) for rule in found] == []


def test_the_grid_tells_each_status_and_opens_a_case_at_an_address(page, site, runs):
    visit(page, site, "q=zzz")
    shown = page.locator(".matrix tbody button")
    expect(page.locator("[data-grid] h2")).to_have_text("问答")
    expect(shown).to_have_text(
        ["长文", HOSTILE, "shaky", "easy", "tone", "later", "never", "extra"]
    )
    failed = "tiny · Fail · 0 of 2 trials passed"
    assert statuses(page, "长文") == ["large · Pass", "small · Pass", failed]
    assert statuses(page, "tone")[0] == "large · Awaits review"
    assert row(page, "never").locator(".mark").all_inner_texts() == ["✕0/2"] * 3
    assert statuses(page, "later")[0] == "large · Skipped"
    assert statuses(page, "extra")[1:] == ["small · Not in this run", failed]
    head, candidate = page.locator(".matrix thead th").last, runs.tiny.report.candidate
    expect(head).to_have_text(f"tiny {candidate.commit[:7]} {candidate.committed_at[:10]}")
    expect(page.locator(".standings tbody tr").first).to_contain_text("80%")
    expect(page.locator("#grids .notice")).to_contain_text("different versions of the suite")

    page.select_option("[name=show]", "disagree")
    expect(shown).to_have_count(3)
    row(page, "shaky").locator("td").last.dispatch_event("click")
    expect(page.locator(".evidence .given").first).to_have_text("ask shaky")
    large, small, tiny = (page.locator(".evidence .side").nth(n) for n in range(3))
    expect(large).to_contain_text(f"yes {PRIVATE}{HOSTILE}")
    expect(small).to_contain_text("timed out")
    expect(tiny).to_contain_text("out of memory")
    expect(tiny).to_have_class("side chosen")
    expect(tiny.locator("pre").first).to_have_text("(empty)")
    assert tiny.locator(".from-end").last.evaluate(SHOWS_ITS_END)
    assert page.evaluate("window.hit") is None
    assert_accessible(page)

    page.fill("[name=find]", "ESSAY")
    expect(shown).to_have_text(["长文"])
    shown.press("Enter")
    page.reload()
    expect(shown).to_have_text(["长文"])
    expect(large).to_contain_text("as essay")
    expect(tiny.locator(".checks")).to_contain_text("免费")
    tiny.get_by_text("Differences from large").press("Enter")
    expect(tiny.locator(".difference ins")).to_have_text("收")

    page.get_by_role("link", name="Any two runs").press("Enter")
    expect(page.locator("[name=b]")).to_have_value(slug(runs.renamed.report.id))
    assert "q=zzz" in page.url
    page.go_back()
    page.go_back()
    expect(shown).to_have_count(3)


def test_the_picker_shows_why_a_case_differs_and_warns_only_with_cause(page, site, runs):
    said, case = page.locator("#comparison"), page.locator("#comparison .case")
    link = f'compare.html?b={slug(runs.renamed.report.id)}"'
    assert link in (site / change_page(runs.renamed.report.id)).read_text()
    visit(page, site, b=runs.renamed)
    expect(page.locator("[name=a]")).to_have_value(slug(runs.first.report.id))
    expect(said.locator("h2")).to_have_text("问答 was desk")
    told = ["↓ Regressed", "长文", "was essay", "Pass → Fail · 0 of 2 trials passed"]
    expect(case.locator("> summary > *")).to_have_text(told)
    expect(case.locator(".given").first).to_have_text("ask essay")
    expect(case.locator(".checks")).to_contain_text("免费")
    expect(case.locator(".difference :is(del, ins)")).to_have_text(["免", "收"])
    assert len(case.locator(".difference").inner_text()) < 300 < 2000 < len(ESSAY)
    expect(said.locator(".notice")).to_have_count(0)

    pick(page, a=runs.large, b=runs.small)
    expect(said.locator(".notice")).to_have_text("What is being comparedmodel large → small")
    expect(case.first).to_contain_text("Only large passes")
    # Neither of these two recorded the renames, and the older one comes second.
    pick(page, a=runs.tiny)
    expect(said.locator(".notice.warn")).to_contain_text("Suite version")
    expect(case.locator(".id")).to_have_text(["extra", "essay", "shaky"])
    page.go_back()
    expect(page.locator("[name=a]")).to_have_value(slug(runs.large.report.id))

    visit(page, site, "b=part", a=runs.small)
    expect(said.locator(".notice.warn li").last).to_have_text("temp (not set) → 1")
    expect(said.locator(".notice.plain li")).to_have_text(["model small → large"])
    expect(said.locator("thead th").last).to_contain_text("Partial run")
    expect(said.locator("tbody")).not_to_contain_text("↑")
    expect(said).to_contain_text("Of the cases that both ran, none changed.")

    visit(page, site, "a=pruned-run", b=runs.first)
    expect(said).to_contain_text("The run pruned-run is not on this site.")
    pick(page, a=runs.smoke)
    expect(said).to_contain_text("no suite in common")
    visit(page, site, b=runs.smoke)
    expect(said).to_contain_text("No other run on this site shares a suite")


def test_the_picker_keeps_its_filter_and_closed_cases_in_the_address(page, site, runs):
    visit(page, site, a=runs.large, b=runs.tiny)
    case, opened = page.locator("#comparison .case"), page.locator("#comparison .case[open] .id")
    expect(opened).to_have_text(["长文", HOSTILE, "shaky", "extra"])
    assert all(text.strip() for text in case.locator("pre").all_text_contents())
    case.first.locator("> summary").click()
    page.reload()
    expect(opened).to_have_text([HOSTILE, "shaky", "extra"])
    page.get_by_role("button", name="Collapse all").click()
    expect(opened).to_have_count(0)
    page.fill("[name=text]", "OUT memory")
    expect(case.locator(".id")).to_have_text(["shaky"])
    case.locator("> summary").click()
    case.get_by_role("button", name="Copy a link").click()
    assert page.url.endswith("/shaky")
    page.reload()
    expect(case).to_have_class("case linked")
    expect(case).to_contain_text("Not shown here: other trials.")
    case.get_by_role("link", name="Its card: tiny").click()
    expect(page.locator(".case.linked")).to_contain_text("out of memory")

    page.fill(".search input", "shaky")
    expect(page.locator(".results small", has_text="desk · small · Start")).to_have_count(1)


def test_twelve_labels_fit_a_phone_and_a_results_only_site_says_so(page, public_site, runs):
    files = [public_site / "compare.html", *public_site.glob("data/**/*.js")]
    everything = "".join(file.read_text() for file in files)
    assert [text for text in (PRIVATE, "免费", "out of memory") if text in everything] == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 375, "height": 800})
    visit(page, public_site, "case=长文")
    expect(page.locator(".evidence")).to_contain_text("本站未公开输入和输出。")
    assert statuses(page, "tone")[2:4] == ["tiny · 待人工审核", "模型-0-preview · 未保存"]
    # A label's vars are no edit of a case.
    expect(page.locator(".matrix th .tag")).to_have_count(0)
    marks = row(page, "easy").locator(".mark")
    boxes = marks.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert (len(boxes), len({box["y"] for box in boxes})) == (12, 1)
    assert boxes[-1]["right"] <= 375

    page.locator("[data-view=pair]").press("Enter")
    pick(page, a=runs.first, b=runs.renamed)
    expect(page.locator("#comparison .case")).to_contain_text("本站未公开输入和输出。")
    assert_accessible(page)
    page.select_option("[name=a]", "c0")
    expect(page.locator("#comparison")).to_contain_text("只保存了摘要")


def test_many_labels_scroll_on_a_phone_with_each_cell_under_its_label(page, runs, tmp_path):
    report = runs.large.report
    many = (replace(report, id=f"m{n}", label=f"model-{n}") for n in range(24))
    site = build([replace(runs.large, report=one) for one in many], tmp_path)
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, site, "case=easy")
    expect(page.locator(".evidence")).to_be_visible()
    middles = "all => all.map(one => one.getBoundingClientRect()).map(b => b.x + b.width / 2)"
    heads = page.locator(".matrix thead th:has(b)").evaluate_all(middles)
    cells = row(page, "easy").locator("td").evaluate_all(middles)
    assert (len(set(cells)), cells) == (24, heads)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator(".matrix-frame").press("ArrowRight")
    page.wait_for_function("document.querySelector('.matrix-frame').scrollLeft > 0")
    assert page.locator(".evidence").bounding_box()["width"] <= 390

    page.locator("[data-view=pair]").press("Enter")
    figure = page.locator("#comparison td b.figure").first
    lines = figure.evaluate("""one => {
        one.textContent = "1,234,567,890.891";
        const text = document.createRange();
        text.selectNodeContents(one);
        return text.getClientRects().length;
    }""")
    assert lines == 1


def test_a_text_diff_gives_back_both_texts_and_marks_only_what_changed(page):
    script = (REPOSITORY / "site/theme/assets/text-diff.js").read_text()
    page.add_script_tag(content=f"const hardgate = {{}}; {script}")
    line = "Take the form to desk 4. " * 4000
    scattered = "".join(f"word{n} stays here. " for n in range(500))
    for before, after, changes in (
        ("", "new", [["", "new"]]),
        ("a b c d", "a c", [["b ", ""], [" d", ""]]),
        ("a b", "a b ", [["", " "]]),
        ("a b c d", "c x y z", [["a b ", ""], ["d", "x y z"]]),
        (" a ", " b ", [["a", "b"]]),
        ("a red car\nsame\n", "a blue van\nsame\nmore", [["red car", "blue van"], ["", "more"]]),
        ("天气晴朗😀", "天气糟糕😁", [["晴朗😀", "糟糕😁"]]),
        (f"x {line}yes", f"y {line}no", [["x", "y"], ["yes", "no"]]),
        (scattered, scattered.replace("here", "there"), [["here", "there"]] * 500),
        ("甲" * 5000, "乙" * 5000, [["甲" * 5000, "乙" * 5000]]),
    ):
        parts = page.evaluate("texts => hardgate.textDiff(...texts)", [before, after])
        assert ["".join(part[side] for part in parts) for side in ("old", "now")] == [before, after]
        assert [[part["old"], part["now"]] for part in parts if part["changed"]] == changes
