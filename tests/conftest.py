import gc
import os
import signal
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from hardgate.clients.processes import Processes
from support.clock import Clock
from support.in_process import QuickProject
from support.needs import lacking
from support.project import Project
from support.skills import SkillsProject

SLOW_FILES = (
    "action/test_under_act.py",
    "docs/test_examples_run.py",
    "action/test_models_under_act.py",
    "action/test_installing.py",
    "action/test_skills_under_act.py",
    "engine/test_carrying.py",
    "report/site/test_in_browser.py",
    "report/site/test_lists.py",
    "action/test_steps.py",
    "commands/demo/test_demo.py",
    "decision/ratchet/test_edits.py",
    "targets/recorded/test_guarded_tests.py",
    "decision/ratchet/test_properties.py",
    "targets/recorded/test_real_runners.py",
    "contract/test_stored_records.py",
    "report/site/test_standing.py",
    "report/site/test_compare.py",
    "agents/test_code_generation.py",
    "docs/test_recipes.py",
    "decision/test_benchmark.py",
    "test_installs.py",
    "decision/ratchet/test_plugin_edits.py",
    "test_collection.py",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Under nohup or `&` a signal is ignored, and programs under test would inherit that. A handler
# keeps pytest deaf to it but is not inherited.
for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_make_parametrize_id(val, argname):
    """Bytes never become an id: an archive holds the time, and xdist's workers must agree."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Slow files first, then large ones, so that the workers finish together."""
    ranks = {Path(__file__).parent / name: rank for rank, name in enumerate(SLOW_FILES)}
    sizes = Counter(item.path for item in items)
    items.sort(key=lambda item: (ranks.get(item.path, len(ranks)), -sizes[item.path], item.path))


def pytest_collection_finish():
    """All that was imported and collected stays, so the garbage collector need not look at it."""
    gc.freeze()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("HARDGATE_REFERENCE_DATA")
    if not folder:
        lacking("HARDGATE_REFERENCE_DATA does not name the folder of public reference files")
    return Path(folder).resolve()


@pytest.fixture
def processes():
    running = Processes()
    yield running
    running.close()


@pytest.fixture
def clock(processes, monkeypatch):
    """The waits between retries pass at once."""
    fake = Clock()
    monkeypatch.setattr("hardgate.clients.waiting.time", fake)
    monkeypatch.setattr(processes.stopped, "wait", fake.wait)
    return fake


@pytest.fixture
def quick(tmp_path):
    return QuickProject(tmp_path / "project")


@pytest.fixture
def skills(tmp_path):
    return SkillsProject(tmp_path / "project")


@pytest.fixture
def on_branch(quick):
    """Commits what is there as the baseline."""

    def on_branch():
        quick.commit()
        quick.git("checkout", "-qB", "change")

    return on_branch
