import re
import sys
import threading
import tomllib

import pytest

from hardgate.clients import plugins
from hardgate.model.errors import InputError
from hardgate.targets.plugin import plugin_kind
from support.project import REPOSITORY

PLUGIN = """
    class Throttled(Exception):
        unavailable = True

    def throw(error):
        raise error

    async def later(value):
        return value

    def evaluate(request, call):
        return eval(request)
"""


def install(project, name, entry_points):
    """Writes the metadata that an installer would."""
    folder = f"site/{name}-1.0.dist-info"
    project.write(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    lines = [
        line
        for group, entries in entry_points.items()
        for line in (f"[{group}]", *(f"{key} = {value}" for key, value in entries.items()))
    ]
    project.write(f"{folder}/entry_points.txt", "\n".join(lines))


@pytest.fixture
def installed(project, monkeypatch):
    project.write("site/own_plugin.py", PLUGIN)
    project.write("site/own_broken.py", "raise SystemExit('no licence')")
    targets = {
        "evaluate": "own_plugin:evaluate",
        "agent": "own_plugin:evaluate",
        "broken": "own_broken:f",
        "module": "own_plugin",
        "twice": "own_plugin:evaluate",
    }
    install(project, "own", {"hardgate.targets": targets})
    install(project, "other", {"hardgate.targets": {"twice": "other:f"}})
    monkeypatch.syspath_prepend(project.root / "site")
    plugins._entry_points.cache_clear()
    yield
    plugins._entry_points.cache_clear()
    plugins.load_plugin.cache_clear()
    sys.modules.pop("own_plugin", None)


@pytest.mark.parametrize(
    ("code", "stdout", "fault"),
    [
        ("call.case_id", "one", None),
        ("later([1])", "[1]", None),
        ("{'output': 'a', 'usage': {'tokens': 1}}", "a", None),
        ("1 / 0", "", "crash"),
        ("throw(SystemExit(0))", "", "crash"),
        ("object()", "", "crash"),
        ("throw(Throttled())", "", "unavailable"),
        ("'y' * 11", "y" * 10, "overflow"),
    ],
)
def test_what_a_plugin_target_does_is_an_observation(installed, observe, code, stdout, fault):
    seen = observe("evaluate", {"evaluate": code}, max_output=10)
    assert (seen.stdout, seen.fault) == (stdout, fault)


def test_a_plugin_target_that_hangs_times_out(installed, observe):
    settings = {"evaluate": "call.settings['released'].wait()", "released": threading.Event()}
    assert observe("evaluate", settings, timeout=0.05).fault == "timeout"
    settings["released"].set()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("absent", "No installed package"),
        ("broken", "no licence"),
        ("module", "not a function"),
        ("twice", "Several packages"),
    ],
)
def test_a_plugin_that_cannot_be_used_is_refused(installed, processes, name, words):
    with pytest.raises(InputError, match=words):
        plugin_kind(name).open(processes)


def test_the_manuals_plugin_gates_a_change(project):
    page = (REPOSITORY / "docs/guides/plugins.md").read_text(encoding="utf-8")
    files = dict(re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page, re.DOTALL))
    declared = tomllib.loads(files.pop("hardgate-sql/pyproject.toml"))["project"]
    install(project, "hardgate_sql", declared["entry-points"])
    source = files.pop("hardgate-sql/hardgate_sql.py")
    project.write("site/hardgate_sql.py", f"print('imported')\n{source}")
    site = (project.root / "site").rename(project.root.parent / "site")
    for name, content in files.items():
        project.write(name, content)
    project.commit()
    project.write("schema.sql", files["schema.sql"].replace("DESC", "ASC"))

    case = project.check("--base", "main", env={"PYTHONPATH": str(site)}).cases["best-first"]

    assert case["change"] == "regressed"
    assert case["checks"][0]["message"] == "in order it is [95, 80, 70]"
    assert project.run().errors


def test_a_plugin_called_agent_keeps_its_name(installed, quick):
    quick.suite(target={"agent": "6 * 7"}, cases=[{"id": "a", "expected": 42}])
    assert quick.run().statuses == {"a": "pass"}
