import compileall
from py_compile import PycInvalidationMode

import pytest

from support.act import Hosted, Runner


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("runner"))
    # Each job gets a new copy of the action, with new times, and would compile it again.
    by_content = PycInvalidationMode.CHECKED_HASH
    compileall.compile_dir(runner.action / "src", quiet=1, invalidation_mode=by_content)
    return runner


@pytest.fixture
def hosted(runner, project, tmp_path):
    return Hosted(runner, project, tmp_path)
