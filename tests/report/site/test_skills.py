"""Skills, arms, carried-over results and cost, on the site of one real history."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from hardgate.messages import using_language
from hardgate.model.report import Metric
from hardgate.report.site.badges import GREEN
from hardgate.report.site.badges import badge as drawn
from hardgate.report.site.build import write_site
from hardgate.report.site.charts import FULL, chart
from hardgate.report.site.links import badge, case_anchor, change_page, slug, suite_page
from hardgate.report.site.series import Point, all_series
from hardgate.store.runs import open_run
from support.needs import axe
from support.skills import SkillsProject

LARGE, BROKEN = "a[model=org/large]", "a[model=broken]"
MARKUP = "<img src=x onerror=window.hit=1>{{ 7*7 }}"
STOLEN, STRAY = f"一支 quill {MARKUP}", "pig pen"
STATEMENT = f"{MARKUP} says GOOD"
USERS_TEXT = ("quill <", "quill &lt;", STRAY, "says GOOD", "is there", "WRITTEN DOWN", "notes.md")
BOUNDS = {"pass_rate": {"min": 0.1, "max_drop": 0}}


def write_suite(project, **keys):
    target = project.target | {"env": project.target["env"] | {"MODEL": "{{ model }}"}}
    project.suite(target=target, control=True, thresholds=BOUNDS, **keys)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Two commits on main, of which the second edits one skill, and then a blocked branch."""
    project, runs = SkillsProject(tmp_path_factory.mktemp("skills") / "project"), {}

    def record(name, command):
        commit, folder = project.commit(name), project.root.parent / name
        done = project.hardgate(command, "--json", "--out", folder)
        assert done.code == (name == "blocked"), done.stdout[:2000]
        assert project.hardgate("publish", folder).code == 0
        page = change_page(done.report["id"])
        runs[name] = SimpleNamespace(run=open_run(folder), page=page, commit=commit[:7])

    project.skill("ink")
    project.evals("ink", {"KNOWN ink": ["Says anyway"]}, {"some ink": True})
    project.skill("pen", words="pen quill")
    tasks = {"WRITE pen": [STATEMENT, "Wrote it DOWN"], "do pen": ["Says GOOD"]}
    project.evals("pen", tasks, {STOLEN: True, STRAY: False})
    write_suite(project, matrix={"model": ["org/large", "broken"]})
    record("first", "run")
    project.write("skills/pen/more.md", "More")
    record("second", "check")
    project.git("checkout", "-qb", "feature")
    project.skill("ink", "GOOD [guide](gone.md)", words="ink quill")
    record("blocked", "check")
    stored = [one.run for one in runs.values()]
    write_site(stored, site := project.root.parent / "site")
    return SimpleNamespace(site=site, runs=stored, **runs)


def visit(page, site, address):
    page.goto(f"{site.as_uri()}/{address}")


def card(page, case, suite=LARGE):
    return page.locator(f'[id="{case_anchor(suite, case)}"]')


def row(scope, name):
    return scope.locator("tbody tr").filter(has=scope.page.locator("th", has_text=name)).first


def everything_in(site):
    files = (p for p in site.rglob("*.*") if "assets" not in p.parts)
    return "\n".join(path.read_text("utf-8") for path in files)


def test_a_skill_has_one_row_and_a_wrong_query_names_the_skill_that_took_it(page, story):
    visit(page, story.site, suite_page(LARGE))
    pen = row(page.locator(".skills"), "pen").locator("td")
    expect(pen).to_contain_text(["✓ 1/1", "✕ 1/2", "✓ 2/2", "50%", "100%", "+100%"])
    expect(pen.last).to_contain_text(re.compile(r"% to \+100%\)\s+control 0%"))
    expect(row(page.locator(".skills"), "ink")).to_contain_text("below the control")
    expect(page.locator(".queries tbody th")).to_have_text([STRAY])
    expect(page.locator("h2", has_text=re.compile("By (layer|category)"))).to_have_count(0)

    visit(page, story.site, story.blocked.page)
    skills = page.locator(".skills", has_text=LARGE)
    expect(skills.locator(".queries tbody th")).to_have_text([STOLEN, STRAY])
    stolen = row(skills.locator(".queries"), "quill")
    expect(stolen.locator("td")).to_contain_text(["pen", "Did not fire", "ink"])
    stolen.locator("a").click()
    opened = page.locator(".case:target")
    expect(opened.locator(".id")).to_have_text(STOLEN)
    expect(opened.locator("dt:text-is('What fired') + dd")).to_have_text("ink")
    expect(card(page, "ink/lint").locator(".statements li")).to_contain_text(["Pass", "gone.md"])
    page.fill(".search input", "一支")
    expect(page.locator(".results b").first).to_have_text(STOLEN)
    assert page.evaluate("window.hit") is None


def test_a_task_that_passes_unchanged_shows_its_statements_files_and_control(page, story):
    for address in (suite_page(LARGE), story.second.page):
        visit(page, story.site, f"{address}#{case_anchor(LARGE, 'pen/1')}")
        task = card(page, "pen/1")
        expect(task.locator(".statement")).to_have_text([STATEMENT, "Wrote it DOWN"])
        rulings = task.locator(".statements li").first.locator(".ruling")
        expect(rulings).to_contain_text(["Pass GOOD is there.", "Fail GOOD is missing."])
        own, control = task.locator(".outcome").all()
        expect(own.locator("dt:text-is('Wrote notes.md') + dd")).to_have_text("WRITTEN DOWN")
        expect(control).to_contain_text("I do not know.")
    page.fill(".search input", "wrote it down is there")
    expect(page.locator(".results b").first).to_have_text("pen/1")


def test_a_carried_result_links_to_its_commit_and_is_not_paid_for(page, story):
    visit(page, story.site, f"{suite_page(LARGE)}#{case_anchor(LARGE, 'ink/1')}")
    for place in (card(page, "ink/1").locator("dd").first, page.locator("#carried")):
        expect(place.locator("a")).to_have_text(story.first.commit)
        expect(place.locator("a")).to_have_attribute("href", f"../{story.first.page}")
    expect(card(page, "ink/1").locator(".strip .carried")).to_have_count(1)
    expect(card(page, "pen/1")).not_to_contain_text("arried")
    expect(page.locator(".facts")).to_contain_text("Modelorg/large", use_inner_text=False)

    visit(page, story.site, story.second.page)
    expect(page.locator("#carried li a")).to_have_text([story.first.commit] * 2)
    spent = [suite.spent for suite in story.second.run.report.suites]
    calls, paid = sum(one.target.calls for one in spent), page.locator("#paid + .sheet")
    figures = [str(calls), f"{calls * 100:,}", f"{calls / 4:g}"]
    expect(row(paid, "Target").locator("td")).to_have_text(figures)
    expect(row(paid, "Judge").locator("td").last).to_have_text("not reported")


def test_a_carried_result_does_not_link_to_a_run_that_is_damaged(story, tmp_path):
    damaged = shutil.copytree(story.site.parent / "first", tmp_path / "first")
    next(damaged.glob("*.jsonl")).write_text("{\n")
    assert write_site([open_run(damaged), story.second.run], tmp_path / "site").skipped
    text = (tmp_path / "site" / suite_page(LARGE)).read_text()
    assert f"<code>{story.first.commit}</code>" in text and story.first.page not in text


@pytest.mark.parametrize("skip", [False, True])
def test_arms_agree_only_where_a_case_was_judged_in_both(quick, tmp_path, skip):
    keys = {"matrix": {"m": [1, 2]}, "conditions": {"m": "{{ m }}"}}
    quick.suite(cases=[{"id": "x", "say": "a", "expected": "a", "skip": skip}], **keys)
    quick.run("--out", tmp_path / "run")
    quick.hardgate("site", tmp_path / "run", "--out", tmp_path / "site")
    [page] = (tmp_path / "site/changes").glob("*.html")
    assert ("The arms agree" in page.read_text()) is not skip


def test_the_arms_stand_side_by_side(page, story):
    visit(page, story.site, "index.html")
    page.get_by_text("Compare the 2 arms").first.click()
    table = page.locator(".arms")
    expect(table.locator("thead th")).to_have_text(["Arm", "model=broken", "model=org/large"])
    expect(row(table, "lift").locator("b")).to_have_text(["-33.3%", "+33.3%"])
    paid = story.second.run.report.suites[0].spent.target.cost
    expect(row(table, "Paid: target").locator("b").last).to_have_text(f"{paid:g}")
    expect(page.locator("[data-grid] .notice.warn")).to_have_count(0)
    expect(page.locator(".matrix")).to_contain_text(STOLEN)
    page.select_option("[name=show]", "disagree")
    expect(page.locator(".matrix tbody th")).to_have_text(["pen/1", "pen/2"])
    page.select_option("[name=show]", "")
    expect(page.locator(".matrix .mark[title*='Carried over']")).to_have_count(6)
    page.locator(".matrix tbody button", has_text="ink/1").click()
    expect(page.locator(".side").first).to_contain_text(f"Carried over from {story.first.commit}")
    table.get_by_text(LARGE).click()
    expect(page.locator("h1")).to_contain_text(LARGE)
    page.get_by_text("Compare the 2 arms").click()
    expect(page.locator("[data-grid] h2")).to_have_text("The arms of a")

    visit(page, story.site, story.second.page)
    expect(page.locator(".arms .sheet").last.locator("tbody th")).to_have_text(["pen/1", "pen/2"])
    assert all(arm in (story.site / badge(arm)).read_text() for arm in (LARGE, BROKEN))
    assert ",lift,-0.33" in (story.site / "downloads/metrics.csv").read_text()
    cases = (story.site / f"downloads/suites/{slug(LARGE)}.csv").read_text()
    assert story.first.commit in cases


@pytest.mark.parametrize(
    ("picked", "is_removed"), [({"model": "org/large"}, False), ({"other": "x"}, True), ({}, True)]
)
def test_an_absent_arm_is_removed_unless_var_left_it_out(story, picked, is_removed):
    second = story.second.run.report
    one_arm = replace(second, suites=second.suites[:1], vars=picked)
    series = all_series([story.first.run.report, one_arm])
    assert (series[BROKEN].removed, series[BROKEN].is_behind) == (is_removed, True)
    assert not series[LARGE].removed
    assert [GREEN in drawn(series[arm]).decode() for arm in (LARGE, BROKEN)] == [True, False]


def test_any_arm_can_be_the_one_that_was_dropped(story):
    second = story.second.run.report
    series = all_series([story.first.run.report, replace(second, suites=second.suites[1:])])
    assert [name for name, found in series.items() if found.removed] == [LARGE]


@pytest.mark.parametrize("lift", [-1, -0.25, 0, 1])
def test_a_chart_of_lift_holds_zero_and_stays_within_what_it_can_be(story, lift):
    report = story.first.run.report
    suite = replace(report.suites[0], metrics={"lift": Metric(value=lift, unit="gain")})
    ticks = [float(t.text[:-1]) for t in chart([Point(report, suite)] * 2, "lift", FULL).ticks]
    assert {0} <= {*ticks} and -100 <= ticks[0] <= lift * 100 <= ticks[-1] <= 100


def test_a_results_only_site_withholds_and_says_so_in_chinese(story, tmp_path):
    with using_language("zh"):
        write_site(story.runs, tmp_path, results_only=True)
    whole, withheld = everything_in(story.site), everything_in(tmp_path)
    assert [text for text in USERS_TEXT if text in whole] == list(USERS_TEXT)
    assert [text for text in USERS_TEXT if text in withheld] == []
    change = (tmp_path / story.blocked.page).read_text()
    assert "查询、陈述、评判器的理由和写入的文件均未公开" in change
    assert "未触发任何技能" not in change


def test_a_suite_that_stores_statuses_says_what_it_did_not_store(skills):
    skills.skill("pen")
    skills.evals("pen", {"WRITE pen": [STATEMENT]}, {STRAY: False})
    write_suite(skills, vars={"model": "small"}, store="status")
    skills.run("--out", run := skills.root.parent / "run")
    write_site([open_run(run)], site := skills.root.parent / "site")
    assert [text for text in USERS_TEXT if text in everything_in(site)] == []
    assert "written files were not stored" in (site / suite_page("a")).read_text()
    [baseline] = json.loads((site / "downloads/baselines.json").read_text())
    assert baseline["suite"]["skills"]["pen"]["layers"].keys() == {"lint", "trigger", "task"}


def test_skills_and_arms_are_accessible_and_fit_a_phone(page, story):
    views = [(suite_page(LARGE), "light", 1280), (story.blocked.page, "dark", 375)]
    for address, scheme, width in (*views, ("compare.html", "light", 375)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        visit(page, story.site, address)
        page.locator(".case, .matrix tbody tr").first.wait_for()
        page.evaluate("document.querySelectorAll('.case').forEach(one => { one.open = true })")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
        page.add_script_tag(path=axe())
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        serious = (
            rule for rule in found["violations"] if rule["impact"] in ("serious", "critical")
        )
        assert [(rule["id"], rule["nodes"][0]["html"]) for rule in serious] == [], address
