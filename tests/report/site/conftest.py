"""One real history, made through the command line, and a browser to look at its site."""

import json
import shutil
from types import SimpleNamespace

import pytest

from hardgate.report.site.links import change_page
from support.in_process import QuickProject
from support.needs import lacking
from support.project import Project

HOSTILE = (
    "</script></title><b id=hostile>|`<!--../{{ 7*7 }}<img src=x onerror=window.hit=1>"
    "[a](javascript:hit=1)\"'\n---\n# @someone"
)
PRIVATE = "only-for-our-eyes"
MASKED = "2023000000"
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def write_outputs(project, suite, outputs):
    lines = (json.dumps({"id": name, "output": output}) for name, output in outputs.items())
    project.write(f"{suite}.jsonl", "\n".join(lines).encode())


def write_suite(project, name, file, **keys):
    target = {"recorded": {"file": f"{file}.jsonl", "fields": {"id": "id", "output": "output"}}}
    project.write(f"{file}.eval.yml", {"name": name, "target": target, **keys})


def write_guard(project, cases):
    write_suite(
        project,
        "guard",
        "guard",
        description="Says whether a source is official.",
        limitations=["Written cases, not traffic."],
        thresholds={"pass_rate": 0.3},
        cases=cases,
    )


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Four commits on main, the last with an accepted edit, and then a blocked branch."""
    project = QuickProject(tmp_path_factory.mktemp("history") / "project")
    runs = {}

    def check(name, subject):
        project.commit(subject)
        folder = project.root.parent / name
        outcome = project.hardgate(
            "check" if runs else "run", "--json", "--out", folder, "--label", "agent-one"
        )
        assert outcome.code == (name == "blocked"), outcome.stdout[:2000]
        assert project.hardgate("publish", folder).code == 0
        runs[name] = SimpleNamespace(
            folder=folder, id=outcome.report["id"], page=change_page(outcome.report["id"])
        )

    def guard_outputs(**changed):
        outputs = {name: {"status": "OK", "host": "a.test"} for name in ("stale", "old", "mended")}
        outputs |= {"=1+1": {"status": "NO"}, "mirror": {"status": "UNKNOWN"}}
        write_outputs(project, "guard", outputs | {"blinks": {"status": "OK"}} | changed)

    fine = {"expected": {"status": "OK"}, "category": "hosts"}
    cases = [
        {"id": "stale", "gate": "freshness", "url": f"https://{PRIVATE}.test", **fine},
        {
            "id": "mirror",
            "url": "m.test",
            "known_miss": {"reason": "镜像未登记", "plan": "List it."},
        },
        {"id": "mended", "known_miss": "Was slow."},
        {"id": "=1+1"},
        {"id": "blinks"},
        {"id": "old"},
    ]
    cases = [fine | case for case in cases]
    write_guard(project, cases)
    many = [f"n{number:03}" for number in range(160)]
    texts = dict.fromkeys(many, "the same words") | {"chinese": "今天的天气非常晴朗，适合出门。"}
    texts |= {HOSTILE: f"{HOSTILE} one", "leak": "nothing"}
    write_suite(
        project,
        HOSTILE,
        "texts",
        description=HOSTILE,
        limitations=[HOSTILE],
        never_print=[MASKED],
        checks=[{"not_contains": "never"}],
        cases=[
            {"id": name, "category": HOSTILE if name == HOSTILE else "plain", "ask": name}
            for name in texts
        ],
    )
    write_outputs(project, "texts", texts)
    write_suite(
        project,
        "skills",
        "skills",
        ranking={"results": "$[*]", "relevant": "wanted", "k": 3},
        metrics=["hit@3", "mrr"],
        cases=[{"id": "video", "wanted": ["cutter"]}],
    )
    write_outputs(project, "skills", {"video": ["cutter", "mixer", "player"]})
    broken = {"status": "NO"}
    guard_outputs(blinks=broken, mirror={"status": "OK"})
    check("first", "Start")
    guard_outputs(mirror={"status": "OK"})
    check("second", "Mend a case")
    guard_outputs(blinks=broken)
    check("third", "Lose the mirror")
    guard_outputs()
    write_guard(project, cases[:-1])
    accepted = project.hardgate(
        "accept", "--reason", "It repeats another.", "--request", "https://example.test/pull/7"
    )
    assert accepted.code == 0, accepted.stderr
    check("accepted", "Drop a repeated case")
    project.git("checkout", "-q", "-b", "feature")
    guard_outputs(stale={"status": f"OFFICIAL {PRIVATE}", "host": "a.test", "cached": True})
    texts |= dict.fromkeys(many, "the other words") | {"chinese": "今天的天气非常糟糕，适合出门。"}
    texts |= {HOSTILE: f"{HOSTILE} two\x1b\u202e", "leak": f"id {MASKED}"}
    write_outputs(project, "texts", texts)
    write_outputs(project, "skills", {"video": ["mixer", "editor", "cutter"]})
    check("blocked", HOSTILE.splitlines()[0])
    site = project.root.parent / "served" / "under" / "a path"
    built = Project(project.root).hardgate("site", "--out", site)
    assert built.code == 0, built.stderr
    return SimpleNamespace(
        project=Project(project.root),
        site=site,
        hostile=HOSTILE,
        private=PRIVATE,
        masked=MASKED,
        **runs,
    )


@pytest.fixture(scope="module")
def browser():
    # The build with no window takes half the time.
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not chromium:
        lacking("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    # On a busy machine the default of five seconds can pass before a page has loaded its data.
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture
def page(browser):
    """A test fails on any console error, and on any request that leaves this machine."""
    page = browser.new_page()
    trouble = []

    def refuse(route):
        trouble.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), refuse)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    yield page
    page.close()
    assert trouble == []
