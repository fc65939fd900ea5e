"""What `hardgate site` writes, read as files."""

import csv
import html
import json
import re
import shutil
from typing import get_args
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from hardgate.model.report import ReasonCode
from hardgate.report.site import links, run_index
from hardgate.report.site.build import write_site
from hardgate.store.runs import open_run


def everything(site):
    return "".join(p.read_text(errors="replace") for p in site.rglob("*") if p.is_file())


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.read_text())).split())


def test_every_link_is_relative_and_leads_to_a_file(history):
    addresses = [
        (page, address)
        for page in history.site.rglob("*.html")
        for address in re.findall(r' (?:href|src)="([^"#?]+)', page.read_text())
        if address != "https://example.test/pull/7"
    ]
    assert len(addresses) > 100
    assert [(p, a) for p, a in addresses if a[0] == "/" or not (p.parent / a).is_file()] == []


def test_a_reason_links_to_the_explanation_of_its_code(history):
    blocked = (history.site / history.blocked.page).read_text()
    assert 'href="../reason-codes.html#regression_detected"' in blocked
    page = history.site / "reason-codes.html"
    assert re.findall(r'<h2 id="(\w+)"', page.read_text()) == list(get_args(ReasonCode))
    assert "What to do: Fix the code." in words(page)


def test_masked_values_appear_nowhere_and_results_only_leaves_out_all_data(history, tmp_path):
    data = [history.private, "非常糟糕", "the other words", "cutter", "UNKNOWN"]
    whole = everything(history.site)
    assert history.masked not in whole
    assert all(text in whole for text in data)
    assert history.project.hardgate("site", "--out", tmp_path, "--results-only").code == 0
    public = everything(tmp_path)
    assert [text for text in data if text in public] == []
    assert "A hard gate that passed before now fails · guard / stale" in words(
        tmp_path / history.blocked.page
    )


def test_downloads_and_badges_hold_the_baseline(history):
    def rows(name):
        with (history.site / "downloads" / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    assert {row["id"]: row["status"] for row in rows("suites/guard.csv")}["'=1+1"] == "fail"
    rates = [r for r in rows("metrics.csv") if (r["suite"], r["metric"]) == ("guard", "pass_rate")]
    assert [float(row["value"]) for row in rates] == [4 / 6, 5 / 6, 3 / 6, 3 / 5, 2 / 5]
    baselines = json.loads((history.site / "downloads/baselines.json").read_bytes())
    assert {baseline["run"] for baseline in baselines} == {history.accepted.id}
    badges = [ElementTree.parse(path).getroot() for path in history.site.glob("badges/*.svg")]
    assert "every case must pass" in words(history.site / "suites/skills.html")
    assert "every case must pass" not in words(history.site / "suites/guard.html")
    assert "guard: ✓ pass_rate 60%" in [badge.get("aria-label") for badge in badges]


def test_damaged_runs_are_named_and_one_run_alone_fills_the_static_pages(history, quick):
    for run in ("first", "second", "third"):
        shutil.copytree(getattr(history, run).folder, quick.root / ".hardgate/runs" / run)
    runs = quick.root / ".hardgate/runs"
    shutil.copytree(history.blocked.folder, runs / "blocked")
    (runs / "first/report.json").write_text("{")
    cases = (runs / "second/cases.jsonl").read_bytes()
    (runs / "second/cases.jsonl").write_bytes(cases[: len(cases) // 2])
    # Only a close reading finds this, and the run would have been the baseline.
    cases = (runs / "third/cases.jsonl").read_bytes()
    (runs / "third/cases.jsonl").write_bytes(cases.replace(b'"position":0', b'"position":"0"'))

    outcome = quick.hardgate("site", "--out", "out", "--json")

    assert (outcome.code, outcome.report["runs"]) == (0, 1)
    for name in ("first/report.json", "second/cases.jsonl", "third/cases.jsonl"):
        assert name in outcome.stderr
        assert name in words(quick.root / "out/index.html")
    suite = words(quick.root / "out/suites/guard.html")
    assert "pass_rate 40% 2/5 60%" in suite
    assert "镜像未登记 Plan: List it." in suite
    assert "No full run of the default branch" in suite
    assert '$.status " OK " " OFFICIAL' in words(quick.root / "out" / history.blocked.page)


def test_a_rebuild_removes_only_its_own_files_and_no_runs_give_a_helpful_page(history, quick):
    out = shutil.copytree(history.site, quick.root / "out")
    (out / "changes/notes.txt").write_text("mine")
    assert quick.hardgate("site", "--out", out).code == 0
    assert [path.name for path in (out / "changes").iterdir()] == ["notes.txt"]
    assert "No runs are stored yet" in words(out / "index.html")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--out", "site"], "out_not_empty"),
        (["--out", "site/index.html"], "out_not_empty"),
        (["nowhere", "--out", "out"], "not_a_run"),
    ],
)
def test_bad_arguments_are_refused_and_touch_nothing(quick, arguments, code):
    own = quick.write("site/index.html", "mine")
    assert quick.hardgate("site", "--json", *arguments).errors[0]["code"] == code
    assert [path for path in quick.root.rglob("*") if path.is_file()] == [own]
    assert own.read_text() == "mine"


def test_a_spent_budget_keeps_the_worst_cases_and_counts_the_rest(history):
    index = run_index.RunIndex(results_only=False, cards_left=0)
    found = index.add(open_run(history.blocked.folder))
    assert [card.id for card in found.cards[:2]] == ["stale", "leak"]
    assert len(found.cards) == run_index.LEAST_CARDS_A_RUN
    assert found.kinds == {"gate": 2, "regressed": 2, "output_changed": 163}


def test_a_run_kept_without_its_cases_still_has_its_figures(history, tmp_path):
    write_site([replace(open_run(history.accepted.folder), open_cases=None)], tmp_path)
    suite = words(tmp_path / "suites/guard.html")
    assert "60%" in suite
    assert "only its summary" in suite
    assert "No case changed" not in words(tmp_path / history.accepted.page)


def test_a_pull_request_has_its_title_and_its_new_suite_stays_on_its_own_page(history, quick):
    """The branch's run, as if it were a pull request that adds the suite `proposed`."""
    folder = shutil.copytree(history.blocked.folder, quick.root / "proposal")
    for name in ("report.json", "cases.jsonl"):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b'"guard"', b'"proposed"'))
    summary = json.loads((folder / "report.json").read_bytes())
    summary["origin"] = {"event": "pull_request", "pull_request": 7, "title": "信任 <b>all</b>"}
    (folder / "report.json").write_text(json.dumps(summary))
    site = quick.root / "out"
    write_site([open_run(history.accepted.folder), open_run(folder)], site)

    assert "信任 <b>all</b>" in words(site / "index.html")
    assert "proposed / stale" in words(site / history.blocked.page)
    assert "suites/proposed" not in everything(site)
    assert list(site.rglob("proposed*")) == []
    assert "proposed" not in (site / "downloads/baselines.json").read_text()
    readme = quick.write("README.md", "<!-- hardgate:start -->\n<!-- hardgate:end -->")
    assert quick.hardgate("readme", history.accepted.folder, folder).code == 0
    assert "proposed" not in readme.read_text()
    assert quick.hardgate("readme", folder).code == 0
    assert "proposed" in readme.read_text()


def test_names_that_differ_get_different_safe_file_names():
    names = ["a", "A", "a/", "../a", "数据", "数剧", "", "index", "x" * 500, "\udc00"]
    slugs = {links.slug(name) for name in names}
    assert len(slugs) == len(names)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", slug) for slug in slugs)
    assert links.web_address("javascript:alert(1)") is None
