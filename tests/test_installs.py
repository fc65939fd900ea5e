"""What users install holds all that it needs, and the locks match what is declared."""

import shutil
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.installs import WITHOUT_EXTRAS, copy_of_source, install, locked, run, wheel_of
from support.project import REPOSITORY, Project

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
WHERE = "import hardgate; print(hardgate.__file__)"


def installed_files(programs):
    (package,) = programs.parent.glob("lib/python*/site-packages/hardgate")
    files = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package): (path.stat().st_mode, path.read_bytes()) for path in files}


def test_an_install_works_away_from_the_checkout(tmp_path):
    """The demo's tests run on an install from the wheel too."""
    source = copy_of_source(tmp_path / "source")
    source.commit()
    from_git = install(f"git+{source.root.as_uri()}", tmp_path / "from-git")
    from_wheel = install(wheel_of(source), tmp_path / "from-wheel")
    shutil.rmtree(source.root)
    assert installed_files(from_git) == installed_files(from_wheel) != {}

    for programs in (from_git, from_wheel):
        elsewhere = Project(tmp_path / f"beside-{programs.parent.name}").root
        where = run(programs / "python", "-c", WHERE, cwd=elsewhere)
        assert Path(where.strip()).is_relative_to(programs.parent)
        run(programs / "hardgate", "init", "--fork-comments", cwd=elsewhere)
        assert (elsewhere / "evals/starter.eval.yml").is_file()
    for language, said in (("en", "`--resume`"), ("zh", "运行被中断")):
        words = ("explain", "needs_trials", "--language", language)
        assert said in run(from_wheel / "hardgate", *words, cwd=tmp_path)


@pytest.mark.parametrize(
    ("lock", "extras"),
    [(WITHOUT_EXTRAS, ()), ("runtime", ("llm",)), ("test", ("test", "llm")), ("lint", ("lint",))],
)
def test_a_lock_meets_pyproject_and_agrees_with_the_action(lock, extras):
    versions = locked(lock)
    optional = (line for extra in extras for line in PROJECT["optional-dependencies"][extra])
    for wanted in map(Requirement, (*PROJECT["dependencies"], *optional)):
        if wanted.name != "hardgate":
            assert canonicalize_name(wanted.name) in versions, "run scripts/lock"
            assert versions[canonicalize_name(wanted.name)] in wanted.specifier
    assert locked(WITHOUT_EXTRAS).items() <= versions.items()


def test_the_runtime_lock_is_all_that_the_action_installs_and_all_of_it_is_tested():
    parts = [locked(f"action/{path.stem}") for path in REPOSITORY.glob("requirements/action/*")]
    assert {pin for part in parts for pin in part.items()} == locked("runtime").items()
    assert locked("runtime").items() - locked("test").items() == locked("action/uv").items()
    wanted = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    assert wanted - locked("action/core").keys() == {"mkdocs", "mkdocs-material", "pygments"}
    assert not [
        path for path in REPOSITORY.glob("requirements/**/*.txt") if "://" in path.read_text()
    ]
