"""What users install holds all that it needs, and the locks match what is declared."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.project import REPOSITORY, Project, user_environment

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
BUILT_FROM = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "src", "site", "fixtures")
WITHOUT_EXTRAS = "action/site action/theme"
WHERE = "import hardgate; print(hardgate.__file__)"
OFFLINE = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation")


def locked(names):
    text = "".join((REPOSITORY / f"requirements/{name}.txt").read_text() for name in names.split())
    pins = map(Requirement, re.findall(r"^(\w.+) \\$", text, re.MULTILINE))
    here = (pin for pin in pins if pin.marker is None or pin.marker.evaluate())
    return {pin.name: next(iter(pin.specifier)).version for pin in here}


def run(*argv, cwd, **env):
    done = subprocess.run(
        argv, cwd=cwd, env=user_environment(**env), capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment_with_runtime_packages(folder):
    """Links to the locked packages alone, so that an undeclared import fails, with no network."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    for name in locked(WITHOUT_EXTRAS):
        installed = metadata.distribution(name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(installed.locate_file(top))
    return folder / "bin"


def install(wanted, folder):
    programs = environment_with_runtime_packages(folder)
    # pip and the build back end are lent for the install only.
    pip = (programs / "python", "-m", "pip", "install", "--ignore-installed", *OFFLINE)
    run(*pip, "--no-compile", wanted, cwd=folder, PYTHONPATH=sysconfig.get_path("purelib"))
    return programs


def installed_files(programs):
    (package,) = programs.parent.glob("lib/python*/site-packages/hardgate")
    files = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package): (path.stat().st_mode, path.read_bytes()) for path in files}


def test_an_install_works_away_from_the_checkout(tmp_path):
    source = Project(tmp_path / "source")
    for name in BUILT_FROM:
        copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
        copy(REPOSITORY / name, source.root / name)
    source.commit()
    from_git = install(f"git+{source.root.as_uri()}", tmp_path / "from-git")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source.root)
    (wheel,) = source.root.glob("dist/*.whl")
    from_wheel = install(wheel, tmp_path / "from-wheel")
    shutil.rmtree(source.root)
    assert installed_files(from_git) == installed_files(from_wheel) != {}

    for programs in (from_git, from_wheel):
        elsewhere = Project(tmp_path / f"beside-{programs.parent.name}").root
        where = run(programs / "python", "-c", WHERE, cwd=elsewhere)
        assert Path(where.strip()).is_relative_to(programs.parent)
        run(programs / "hardgate", "init", "--fork-comments", cwd=elsewhere)
        assert (elsewhere / "evals/starter.eval.yml").is_file()

    # The demo is slow, and both have the same files.
    elsewhere = Project(tmp_path / "demo").root
    assert "regression_detected" in run(from_wheel / "hardgate", "demo", cwd=elsewhere)
    assert list(elsewhere.glob("hardgate-demo/**/index.html"))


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
    assert wanted - locked("action/core").keys() == {"mkdocs", "mkdocs-material"}
    assert not [
        path for path in REPOSITORY.glob("requirements/**/*.txt") if "://" in path.read_text()
    ]
