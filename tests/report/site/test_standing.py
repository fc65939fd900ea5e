"""What the site says of each suite is true, in a history with drops, crashes and pruning."""

import csv
import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from hardgate.report.site.badges import AMBER, GREEN, GREY, RED
from hardgate.report.site.links import change_page, slug
from support.in_process import QuickProject
from support.project import Project

PROSE = "很抱歉，我暂时无法回答这个问题。" * 40
SHELL = {"command": ["sh", "-c", "{{ do }}"]}


def recorded(project, name, passing, cases, **keys):
    rows = ({"id": case["id"], "output": "ok" if case["id"] in passing else "no"} for case in cases)
    project.write(f"{name}.jsonl", "\n".join(map(json.dumps, rows)).encode())
    target = {"recorded": {"file": f"{name}.jsonl", "fields": {"id": "id", "output": "output"}}}
    listed = [{"expected": "ok"} | case for case in cases]
    project.write(f"{name}.eval.yml", {"target": target, "cases": listed, **keys})


def ids(names, **keys):
    return [{"id": name, **keys} for name in names]


def write_misses(project):
    miss = {"known_miss": {"reason": "它还不会。", "plan": "Teach it."}}
    fields = {f"field{number}": f"value{number}" for number in range(6)}
    checks = [{"contains": f"word{number}"} for number in range(5)]
    cases = [
        {"id": "fine", "do": "echo ok", "expected": "ok"},
        {"id": "crash", "do": "echo broken >&2; kill -9 $$", "expected": "ok", **miss},
        {"id": "prose", "do": f"echo {PROSE}", "expected": {"a": 1}, **miss},
        {"id": "wide one", "do": "echo other", **fields, "checks": checks, **miss},
        {"id": "unjudged", "do": "echo ok", "checks": [{"script": ["./absent"]}], **miss},
    ]
    project.write("misses.eval.yml", {"target": SHELL, "cases": cases})
    slow = {"id": "slow", "do": "sleep 9", "expected": {"a": 1, "b": 2}, **miss}
    project.write("slow.eval.yml", {"target": SHELL | {"timeout": 0.05}, "cases": [slow]})


def write_doubts(project):
    """Each gate has a case that holds, and one with no verdict."""
    fine = {"do": "echo ok", "checks": [{"equals": "ok", "gate": gate} for gate in ("read", "ran")]}
    review = {"manual": "Is it safe?", "gate": "read"}
    cases = [
        {"id": "fine", **fine},
        {"id": "waits", "do": "echo ok", "checks": [review]},
        {"id": "half", "do": "echo ok", "checks": [{"equals": "ok"}, review]},
        {"id": "broken", "do": "echo ok", "checks": [{"script": ["./absent"], "gate": "ran"}]},
    ]
    project.write("doubts.eval.yml", {"target": SHELL, "cases": cases})


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Three commits of main, made in 2020. The first run has lost its cases, and a second run of
    that commit is the only one that asked for what is on demand."""
    project, runs = QuickProject(tmp_path_factory.mktemp("story") / "project"), []

    def stored(name, *arguments):
        folder = project.root.parent / name
        report = project.hardgate(*arguments, "--json", "--out", folder).report
        assert project.hardgate("publish", folder, "--keep", "2").code == 0
        return report["id"]

    def publish(command):
        day = f"2020-01-0{len(runs) + 1}T12:00:00Z"
        project.git("init", "-q", "-b", "main")
        project.git("add", "-A")
        project._start(["git", "commit", "-qm", day], {"GIT_COMMITTER_DATE": day}, None)
        runs.append(stored(f"run{len(runs)}", command))

    def write_live(name, **keys):
        cases = [{"id": "ping", "do": "echo down", "expected": "up"}]
        suite = {"target": SHELL, "on_demand": True, "store": "status", "cases": cases}
        project.write(f"{name}.eval.yml", suite | keys)

    drop = {"thresholds": {"pass_rate": {"min": 0.5, "max_drop": 0.05}}}
    recorded(project, "drop", "012345678", ids("0123456789"), **drop)
    recorded(project, "band", "a", ids("ab"), thresholds={"score": {"min": 10, "max": 40}})
    recorded(
        project,
        "gates",
        "b",
        [{"id": "a", "gate": "safe", "category": "x"}, {"id": "b", "gate": "kind"}],
        requires={"gates": ["safe"]},
        metrics=["pass_rate", "score", "pass@1", "pass^1", "latency_p50"],
        thresholds={"score.main": {"min": 50, "per": "category"}},
        dimensions={"main": 1},
        checks=[{"equals": "ok", "dimension": "main"}],
    )
    recorded(project, "gone", "a", [{"id": "a"}, {"id": "b", "known_miss": "Long gone."}])
    recorded(project, "edits", "abcdef", ids("abcdefyz"), thresholds={"pass_rate": 0.5})
    write_live("live")
    write_live("asleep")
    rare = ids(["probe"], gate="safe", on_demand=True)
    rare += ids(["rare"], known_miss="It is seldom run.", on_demand=True)
    recorded(project, "mixed", "a", [*ids("a"), *rare])
    recorded(project, "bulk", "a", ids("abcde"), thresholds={"pass_rate": 0.1})
    recorded(project, "paused", "a", ids("a"))
    publish("run")
    asked = stored("asked", "run", *(f"{name}.eval.yml" for name in ("live", "mixed", "gone")))
    (project.root / "gone.eval.yml").unlink()
    publish("run")
    recorded(project, "drop", "012345", ids("0123456789"), **drop)
    recorded(project, "edits", "ab", ids("ab"), thresholds={"pass_rate": 0.5})
    (project.root / "edits.jsonl").write_text(
        "\n".join(json.dumps({"id": n, "output": "no" if n > "d" else "ok"}) for n in "abcdefyz")
    )
    write_live("live", description="Now described.", checks=[{"not_contains": "x"}])
    write_live("idle")
    write_misses(project)
    write_doubts(project)
    recorded(project, "paused", "a", ids("a", skip="Later."))
    (project.root / "bulk.eval.yml").unlink()
    publish("check")
    site = project.root.parent / "site"
    assert project.hardgate("site", "--out", site).code == 0
    return SimpleNamespace(project=project, site=site, runs=runs, asked=asked)


def visit(page, story, address):
    page.goto((story.site / address).as_uri())


def tile(page, name):
    return page.locator(f".tile:has(h2 :text-is('{name}'))")


def test_tiles_come_worst_first_with_the_reason_and_each_limit(page, story):
    visit(page, story, "index.html")
    names = page.locator(".tile h2").all_inner_texts()
    assert names[:2] == ["gates", "drop"]
    assert names[-6:] == ["mixed", "asleep", "idle", "slow", "bulk", "gone"]
    drop = tile(page, "drop")
    expect(drop.locator(".why")).to_have_text("A threshold is missed")
    expect(drop.locator(".marks:not(.why) .bound")).to_have_text(
        ["✓ met: at least 50%", "✕ missed: a drop of at most 5 pts"]
    )
    expect(drop.locator(".since b")).to_have_text("↓ -30 pts")
    expect(drop.locator("footer")).to_contain_text("2020-01-03")
    expect(tile(page, "gates")).to_contain_text("✕ 1 hard gate fails: safe")
    visit(page, story, "suites/band.html")
    expect(page.locator("tr:has(th :text-is('score')) .bound").first).to_have_text(
        "✓ met: at least 10"
    )
    expect(page.locator(".figures .bad")).to_have_text(["✕ missed: at most 40"])


def test_a_suite_that_did_not_run_or_is_gone_is_never_green(page, story):
    visit(page, story, "index.html")
    expect(tile(page, "live").locator("header .tag")).to_contain_text("Blocked")
    expect(tile(page, "live")).to_contain_text("2020-01-01")
    expect(tile(page, "idle").locator("header .tag")).to_contain_text("Not run")
    expect(tile(page, "gone").locator("header .tag")).to_contain_text("Removed suite")
    for name, colour, words in (
        ("live", RED, "2020-01-01"),
        ("idle", GREY, "Not run"),
        ("gone", GREY, "Removed"),
    ):
        badge = (story.site / f"badges/{name}.svg").read_text()
        assert (colour in badge, GREEN in badge, words in badge) == (True, False, True)
    assert "gone" not in (story.site / "misses.html").read_text()
    with (story.site / "downloads/metrics.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "pass_rate"]
    verdicts = {(r["run"], r["suite"]): (r["verdict"], r["suite_verdict"]) for r in rows}
    assert verdicts[story.runs[0], "drop"] == ("block", "pass")
    assert verdicts[story.runs[2], "idle"] == ("block", "not_run")
    story.project.write("README.md", "<!-- hardgate:start -->\n<!-- hardgate:end -->\n")
    assert story.project.hardgate("readme").code == 0
    table = (story.project.root / "README.md").read_text()
    assert [name for name in ("live", "idle", "gone") if name in table] == ["live"]
    assert all(row in table for row in ("| gates ✕ A hard gate fails |", "| drop |", "| band |"))


def test_a_suite_that_no_run_asked_for_has_its_tile_page_and_badge(page, story):
    visit(page, story, "index.html")
    expect(tile(page, "asleep").locator("header .tag")).to_contain_text("Not run")
    tile(page, "asleep").locator("h2 a").click()
    expect(page.locator("h1")).to_contain_text("Not run")
    assert "Not run" in (story.site / "badges/asleep.svg").read_text()
    baselines = json.loads((story.site / "downloads/baselines.json").read_text())
    states = {one["suite"]["name"]: one["state"] for one in baselines}
    assert (states["asleep"], states["mixed"]) == ("not_run", "unresolved")


def test_on_demand_cases_keep_their_last_result_also_after_pruning(page, story):
    for address, within in (("index.html", tile(page, "mixed")), ("suites/mixed.html", page)):
        visit(page, story, address)
        expect(within.get_by_text("2 on-demand cases did not run.")).to_be_visible()
        blocked = within.locator(".elsewhere:has(.bad)")
        expect(blocked).to_contain_text("probe blocked when last run. 2020-01-01")
        assert blocked.locator("a").get_attribute("href").endswith(change_page(story.asked))
    row = page.locator(".misses tbody")
    expect(row).to_contain_text("It is seldom run.")
    expect(row.locator("th")).to_contain_text("last run on 2020-01-01")
    expect(page.locator("#misses .count")).to_have_text("1")
    assert AMBER in (story.site / "badges/mixed.svg").read_text()
    visit(page, story, "suites/live.html")
    expect(page.locator(".misses th a")).to_have_text(["ping"])


def test_the_picker_shows_no_gain_from_leaving_on_demand_cases_out(page, story):
    before, after = (slug(run) for run in (story.asked, story.runs[1]))
    page.goto(f"{(story.site / 'compare.html').as_uri()}?a={before}&b={after}")
    mixed = page.locator("#comparison section:has(h2:text-is('mixed'))")
    expect(mixed).to_contain_text("only one of the runs ran, and that are not compared: 2.")
    assert [text for text in ("↑", "Removed") if text in mixed.inner_text()] == []


def test_a_gate_with_no_verdict_in_one_case_does_not_pass(page, story):
    on_its_run = page.locator(".suite-figures:has(h3 :text-is('doubts')) > header")
    run = change_page(story.runs[2])
    for address, within in (("index.html", tile(page, "doubts")), (run, on_its_run)):
        visit(page, story, address)
        expect(within).to_contain_text("? 2 hard gates were not graded: read, ran")
        expect(within.locator(".good")).to_have_count(0)
    for address in (run, "suites/doubts.html"):
        visit(page, story, address)
        waits = page.locator("[id='case.doubts.waits'] > summary")
        expect(waits.locator(".tag").first).to_contain_text("Awaits review")
        expect(waits).not_to_contain_text("Skipped")
    expect(page.locator("#metrics + .tags")).not_to_contain_text("Skipped")
    visit(page, story, run)
    expect(page.locator(".verdict .tags")).to_contain_text("Awaits review 2")


def test_an_older_figure_does_not_stand_for_one_that_was_not_measured(page, story):
    visit(page, story, "index.html")
    expect(tile(page, "paused").locator(".headline strong")).to_have_text("n/a")
    expect(tile(page, "paused").locator(".spark")).to_have_count(0)
    visit(page, story, "suites/paused.html")
    expect(page.locator("figcaption > b")).to_have_text(["n/a"])
    expect(page.locator(".charts figure")).to_contain_text("The chart ends on 2020-01-02.")


def test_a_tile_counts_the_known_misses_that_its_table_lists(page, story):
    visit(page, story, "index.html")
    expect(tile(page, "misses").locator("footer")).to_contain_text("4 known misses (1 not graded)")
    visit(page, story, "suites/misses.html")
    expect(page.locator("#misses .count")).to_have_text("4")
    expect(page.locator(".misses tbody")).to_have_count(4)


def test_gates_and_categories_say_what_fails(page, story):
    visit(page, story, "suites/gates.html")
    expect(page.locator("h2:text-is('Hard gates') + .sheet tbody tr")).to_have_text(
        ["safe required ✕ fails in 1 of 1 case", "kind ✓ passes in 1 of 1 case"],
        use_inner_text=True,
    )
    categories = page.locator("h2:text-is('By category') + .sheet")
    expect(categories.locator("thead th")).to_have_count(8)
    expect(categories.locator("thead th").nth(2)).to_have_text("score.main")
    expect(categories.locator("tr:has(.bad) th")).to_have_text("x")


def test_charts_are_not_repeated_and_their_points_lead_to_runs(page, story):
    visit(page, story, "suites/drop.html")
    expect(page.locator(".charts figcaption span").first).to_have_text(
        "pass_rate the same as score"
    )
    expect(page.locator(".charts figure")).to_have_count(1)
    page.locator(".charts a").first.click()
    assert page.url.endswith(change_page(story.runs[0]))


def test_a_failure_is_not_dated_from_the_oldest_run_that_was_kept(page, story):
    visit(page, story, "suites/drop.html")
    since = page.locator(".misses tr:not(.rerun) td:last-child a")
    expect(since).to_have_text([*["2020-01-03"] * 3, "2020-01-02 or earlier"])


def test_known_misses_say_what_happened_and_how_to_run_them_again(page, story):
    visit(page, story, "misses.html")

    def row(name):
        return page.locator(f".misses tbody:has(th a:text-is('{name}'))")

    as_of = page.locator("h2:has(a:text-is('misses')) + .as-of")
    expect(as_of).to_contain_text("2020-01-03")
    expect(as_of).to_contain_text("uncommitted")
    expect(row("slow").locator(".pairs")).to_contain_text("0.05")
    expect(row("prose").locator(".pairs")).to_contain_text("很抱歉")
    expect(row("unjudged")).to_contain_text("它还不会。")
    expect(row("unjudged")).to_contain_text("Teach it.")
    table = page.locator("#content").inner_text()
    assert [text for text in ("(absent)", "contains contains") if text in table] == []
    wide = row("wide one")
    for summary in wide.locator("summary").all():
        summary.click()
    expect(wide.get_by_text("value5")).to_be_visible()
    _, expected, actual = (
        p.bounding_box() for p in wide.locator(".pair").nth(4).locator("p").all()
    )
    columns = [wide.locator("xpath=../thead//th").nth(n).bounding_box() for n in (2, 3)]
    assert expected["y"] == actual["y"]
    assert all(
        0 < cell["x"] - column["x"] < 20
        for cell, column in zip((expected, actual), columns, strict=True)
    )
    command = wide.locator(".rerun code").inner_text().replace("hardgate", '"$@"', 1)
    user = Project(story.project.root)
    again = user._start(["sh", "-c", f"{command} --json", "sh", *user.program], {}, None)
    assert [case["id"] for case in json.loads(again.stdout)["suites"][0]["cases"]] == ["wide one"]


def test_an_edit_that_hides_a_failure_is_in_view(page, story):
    visit(page, story, change_page(story.runs[2]))
    hiding = page.locator(".verdict .reasons li:has-text('Hides a failure')")
    expect(hiding.filter(has_text="· edits")).to_be_visible()
    expect(hiding.locator(".hidden-cases code")).to_have_text([*"bcde", *"efyz"])
    expect(page.locator("#edits + .sheet li").first).to_contain_text("Hides a failure")


def test_no_figure_is_off_a_phone_s_screen(page, story):
    page.set_viewport_size({"width": 360, "height": 700})
    pages = ("index.html", "misses.html", "suites/gates.html", change_page(story.runs[2]))
    for address in pages:
        visit(page, story, address)
        beyond = page.evaluate("""() => {
            document.querySelectorAll("details:not(.case)").forEach(one => one.open = true);
            return [...document.querySelectorAll(".sheet *, .panel *")]
                .filter(one => !one.closest(".case") && one.getBoundingClientRect().right > 360)
                .map(one => one.outerHTML.slice(0, 80));
        }""")
        assert beyond == [], address


def test_a_command_does_not_break_inside_a_flag(page, story):
    visit(page, story, "suites/misses.html")
    lines = page.locator(".rerun code").first.evaluate("""code => {
        const flag = document.createRange();
        flag.selectNodeContents([...code.children].find(word => word.textContent === "--case"));
        return Array.from({ length: 200 }, (_, more) => {
            code.style.cssText = `display: block; width: ${100 + more}px`;
            return flag.getClientRects().length;
        });
    }""")
    assert set(lines) == {1}
