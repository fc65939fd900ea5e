"""A renamed case or suite keeps its history, on the site and in `compare`."""

import json
import re

import pytest
from msgspec.structs import replace

from hardgate.model import codec
from hardgate.model.report import SuiteBaseline
from hardgate.model.revisions import Origin, Revision
from hardgate.report.site import links
from hardgate.report.site.histories import Histories, RunColumns
from hardgate.report.site.run_index import RunIndex
from hardgate.report.site.series import all_series
from hardgate.store.runs import open_run, write_run
from support.in_process import QuickProject


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    project = QuickProject(tmp_path_factory.mktemp("sample"))
    miss = {"id": "f", "say": "no", "expected": "ok", "known_miss": "Hard."}
    project.suite(cases=[{"id": "p", "say": "ok", "expected": "ok"}, miss])
    project.run("--out", "run")
    run = open_run(project.root / "run")
    return run.report, {case.id: case for case in run.cases()}


@pytest.fixture
def store(quick, sample):
    """Stores a run of the next commit. `new<old` is a renamed suite, and `new<suite/old=p` a
    renamed case that passes."""
    report, like = sample

    def stored(suites, *, mainline=True):
        number = len(list(quick.root.glob(".hardgate/runs/*"))) + 1
        summaries, lines = [], []
        for title, written in suites.items():
            name, _, former_name = title.partition("<")
            cases = re.findall(r"(\w+)(?:<(?:(\w+)/)?(\w+))?=(\w)", written)
            for id_, suite, old, letter in cases:
                names = {"former_id": old or None, "former_suite": suite or former_name or None}
                lines.append(codec.dump_record(replace(like[letter], suite=name, id=id_, **names)))
            letters, ids = [case[3] for case in cases], "".join(case[0] for case in cases)
            summaries.append(
                replace(
                    report.suites[0],
                    name=name,
                    version=ids,
                    counts={"pass": letters.count("p"), "fail": letters.count("f")},
                    baseline=SuiteBaseline(state="ran", former_name=former_name or None),
                )
            )
        summary = replace(
            report,
            id=str(number),
            started_at=f"2026-01-{number:02}T00:00:00Z",
            origin=Origin(event="push" if mainline else "pull_request", mainline=mainline),
            candidate=Revision(commit=f"{number:040}"),
            suites=tuple(summaries),
        )
        folder = quick.root / f".hardgate/runs/{number}"
        folder.mkdir(parents=True)
        return write_run(folder, summary, lines)

    return stored


@pytest.mark.parametrize(
    ("runs", "strips"),
    [
        ([{"s": "a=f"}, {"s": "b<a=p"}, {"s": "c<b=p"}, {"s": "c=f"}], {"s/c": "fppf"}),
        ([{"s": "a=f b=p"}, {"s": "a<b=p b<a=f"}], {"s/a": "pp", "s/b": "ff"}),
        ([{"s": "a=f"}, {"s": "b<a=f a=p"}], {"s/a": "p", "s/b": "ff"}),
        ([{"s": "a=f b=p"}, {"s": "b=p", "t": "a<s/a=p"}], {"s/b": "pp", "t/a": "fp"}),
        ([{"s": "a=f"}, {"t<s": "a=p"}, {"t": "b<a=p", "s": "a=p"}], {"t/b": "fpp", "s/a": "p"}),
        ([{"s": "a=f"}, [{"t<s": "b<a=p"}], {"t": "b=p"}, [{"s": "a=f"}]], {"t/b": "fp"}),
        ([{"s": "a=f"}, [{"s": "b<a=p"}], {"s": "a=f b=p"}], {"s/a": "ff", "s/b": "p"}),
    ],
    ids=["twice", "swap", "id reused", "moved", "name reused", "only on a branch", "not merged"],
)
def test_a_case_has_the_results_of_its_former_names(store, runs, strips):
    index = RunIndex(results_only=True)
    stored = (store(r[0], mainline=False) if isinstance(r, list) else store(r) for r in runs)
    indexed = [index.add(run) for run in stored]
    series = all_series(run.report for run in indexed)
    assert set(series) == {name.partition("/")[0] for name in strips}
    histories = Histories(series, (RunColumns(r.report, r.columns, r.renames) for r in indexed))
    for name, strip in strips.items():
        assert "".join(letter for letter, _ in histories.of(*name.split("/")).strip) == strip


def test_the_site_keeps_the_trend_the_age_of_a_miss_and_the_old_addresses(quick, store):
    for suites in ({"old": "a=p"}, {"old": "a=f"}, {"new<old": "b<a=f"}, {"new": "b=f"}):
        store(suites)
    assert quick.hardgate("site", "--out", "site").code == 0
    site = quick.root / "site"
    assert '2.html">2026-01-02</a>' in (site / "misses.html").read_text()
    assert links.suite_page("old") not in (site / "index.html").read_text()
    assert links.case_anchor("new", "b") in (site / "suites/old.html").read_text()
    for address in ("badges/{}.svg", "downloads/suites/{}.csv"):
        old, new = ((site / address.format(name)).read_bytes() for name in ("old", "new"))
        assert old == new
    [index] = site.rglob("suites/new/index*")
    moved = json.loads(re.search(r'"moved": ?(\{.*?\})', index.read_text())[1])
    assert moved == {"case.old.a": "new.html#case.new.b"}


def test_compare_pairs_cases_across_renames_that_other_runs_recorded(quick, store):
    first, renaming = store({"s": "a=p x=f"}), store({"s": "b<a=p x=f"})
    store({"t<s": "b=p x=f"})
    last, broken = store({"t": "b=p x=f"}), store({"t": "b=f x=f"})
    for one, other in ((first, renaming), (first, last), (last, first)):
        done = quick.hardgate("compare", "--json", one.where, other.where, "--out", "out")
        assert (done.code, done.suite["changes"]) == (0, {"same": 2})
    done = quick.hardgate("compare", "--json", first.where, broken.where, "--vary", "suite")
    case = done.cases["b"]
    assert (case["change"], case["former_suite"], case["former_id"]) == ("regressed", "s", "a")
    assert "not_comparable" in quick.hardgate("compare", first.where, broken.where).stdout
    assert quick.hardgate("compare", first.where, last.where).stdout.startswith("s → t\n")
