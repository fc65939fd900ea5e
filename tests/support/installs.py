"""Hardgate as users install it, made with no network."""

import re
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata

from packaging.requirements import Requirement

from support.project import REPOSITORY, Project, copy_parts, user_environment

WITHOUT_EXTRAS = "action/site action/theme"
_BUILT_FROM = (
    *("pyproject.toml", "README.md", "LICENSE", ".gitignore"),
    *("src", "site", "fixtures", "docs"),
)
_OFFLINE = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation")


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


def copy_of_source(folder):
    source = Project(folder)
    copy_parts(_BUILT_FROM, folder)
    return source


def wheel_of(source):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source.root)
    (wheel,) = source.root.glob("dist/*.whl")
    return wheel


def install(wanted, folder):
    """Gives the new environment's folder of programs."""
    programs = _environment_with_runtime_packages(folder)
    # pip and the build back end are lent for the install only.
    pip = (programs / "python", "-m", "pip", "install", "--ignore-installed", *_OFFLINE)
    run(*pip, "--no-compile", wanted, cwd=folder, PYTHONPATH=sysconfig.get_path("purelib"))
    return programs


def _environment_with_runtime_packages(folder):
    """Links to the locked packages alone, so that an undeclared import fails."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    for name in locked(WITHOUT_EXTRAS):
        installed = metadata.distribution(name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(installed.locate_file(top))
    return folder / "bin"
