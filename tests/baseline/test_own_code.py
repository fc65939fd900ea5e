import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from hardgate.baseline.checkout import checked_out
from hardgate.baseline.own_code import NotOwnCodeError, OwnCode
from hardgate.model.observation import Call
from hardgate.model.values import FixturePath
from support.project import Project
from support.repositories import repository_of

BACKENDS = {"setuptools": "setuptools.build_meta", "hatchling": "hatchling.build"}
SHOW = "import shop; print(shop.AGE)"


class Sides:
    """A project whose last commit turned `old` into `new`, and the baseline's tree."""

    def __init__(self, project, baseline, scratch):
        self.root, self.baseline = project.root, baseline
        self.own_code = OwnCode(project.root, baseline, scratch)

    def call(self, *argv, path=(), fixtures=(), **env):
        folders = os.pathsep.join([*map(str, path), os.defpath])
        return self.own_code.redirect(
            Call(
                case_id="a",
                settings={},
                argv=tuple(a if isinstance(a, str) else str(a) for a in argv),
                env={"PATH": folders, **env},
                cwd=self.baseline / "evals",
                root=self.baseline,
                fixtures=fixtures,
            )
        )

    def output(self, *argv, **options):
        call = self.call(*argv, **options)
        done = subprocess.run(call.argv, cwd=call.cwd, env=call.env, capture_output=True, text=True)
        return (done.stdout + done.stderr).strip()


def commit_twice(project, package="src/shop"):
    project.write(".gitignore", ".venv\nbuild\n*.egg-info\n__pycache__\n")
    project.write(f"{package}/dropped.py", "AGE = 'only old'")
    for age in ("old", "new"):
        project.write(f"{package}/__init__.py", f"AGE = {age!r}\ndef main(): print(AGE)\n")
        project.write("bin/tool", f"#!/bin/sh\necho {age}\n").chmod(0o755)
        project.write("evals/data.txt", age)
        if age == "new":
            (project.root / package / "dropped.py").rename(project.root / package / "added.py")
        project.commit()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my shop")


@pytest.fixture
def open_sides(project, tmp_path, request):
    def open_them():
        checkout = checked_out(repository_of(project), project.git("rev-parse", "HEAD^"))
        baseline = checkout.__enter__()
        request.addfinalizer(lambda: checkout.__exit__(None, None, None))
        return Sides(project, baseline.root, tmp_path / "scratch")

    return open_them


@pytest.fixture
def sides(project, open_sides):
    commit_twice(project)
    return open_sides()


def environment(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/python*/site-packages"))


def pip_install(folder, project, *options):
    """With the pip and build back ends of the tests' own environment."""
    subprocess.run(
        [folder / "bin/python", "-m", "pip", "install", "-qq", "--no-index", *options, "."],
        cwd=project.root,
        env={"PYTHONPATH": sysconfig.get_path("purelib"), "PATH": os.defpath},
        check=True,
    )


@pytest.mark.parametrize(
    ("backend", "package", "options"),
    [
        ("setuptools", "shop", ["-e"]),  # An import hook.
        ("hatchling", "src/shop", ["-e"]),  # A .pth file.
        ("hatchling", "src/shop", []),  # A copy.
    ],
)
def test_an_installed_project_gets_its_old_code(project, open_sides, backend, package, options):
    project.write(
        "pyproject.toml",
        f"""
        build-system = {{requires = [], build-backend = "{BACKENDS[backend]}"}}
        project = {{name = "shop", version = "1", scripts = {{shop = "shop:main"}}}}
        tool.setuptools.packages = ["shop"]
        """,
    )
    commit_twice(project, package)
    folder = project.root / ".venv"
    environment(folder)
    pip_install(folder, project, "--no-build-isolation", *options)
    sides, path = open_sides(), [folder / "bin"]

    assert subprocess.check_output([folder / "bin/shop"], text=True) == "new\n"
    assert sides.output("shop", path=path) == "old"
    assert sides.output("../.venv/bin/shop") == "old"
    assert sides.output("sh", "-c", f"python -c '{SHOW}'", path=path) == "old"
    driver = project.write("evals/driver", f"#!/usr/bin/env python\n{SHOW}")
    driver.chmod(0o755)
    assert sides.output(FixturePath(driver), path=path) == "old"
    shim = project.write("../shims/python", f'#!/bin/sh\nexec "{folder}/bin/python" "$@"')
    shim.chmod(0o755)
    assert sides.output("python", "-c", SHOW, path=[shim.parent]) == "old"
    dropped = "from shop.dropped import AGE; print(AGE)"
    assert sides.output("python", "-c", dropped, path=path) == "only old"
    assert "No module named" in sides.output("python", "-c", "import shop.added", path=path)
    for isolated in (["python", "-I", "-c", SHOW], ["sh", "-c", "python3 -u -sE x.py"]):
        with pytest.raises(NotOwnCodeError, match="setup"):
            sides.call(*isolated, path=path)


def test_a_path_file_is_followed_and_the_users_sitecustomize_still_runs(sides, tmp_path):
    site = environment(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    assert "PYTHONPATH" not in sides.call(python, "-I", "-c", "").env
    (site / "easy-install.pth").write_text(f"{sides.root}/src\n")
    os.utime(site, (1, 1))
    (tmp_path / "custom").mkdir()
    (tmp_path / "custom/sitecustomize.py").write_text("print('mine')")
    assert sides.output(python, "-c", SHOW, PYTHONPATH=str(tmp_path / "custom")) == "mine\nold"


def test_paths_and_links_into_the_candidate_lead_to_the_baseline(sides, tmp_path):
    links = tmp_path / "links"
    links.mkdir()
    (links / "linked").symlink_to(sides.root / "bin/tool")
    assert sides.output(sides.root / "bin/tool") == "old"
    assert sides.output("tool", path=[sides.root / "bin"]) == "old"
    assert sides.output("linked", path=[links]) == "old"
    assert sides.output("sh", "-c", "linked", path=[links]) == "old"
    assert sides.output("sh", links / "linked") == "old"
    assert sides.output("sh", "-c", f"cat '{sides.root}/evals/data.txt'") == "old"
    assert sides.output(sys.executable, "-c", SHOW, PYTHONPATH=f"/none:{sides.root}/src") == "old"


def test_fixtures_and_ignored_data_stay_on_the_candidates_side(sides, project):
    data = str(sides.root / "evals/data.txt")
    assert sides.output("cat", FixturePath(data)) == "new"
    assert sides.output("sh", "-c", f"cat '{data}'", fixtures=(data,)) == "new"
    assert sides.call("true", fixtures=(data,), DATA_PATH=data).env["DATA_PATH"] == data
    assert sides.output("cat", project.write("build/model.txt", "shared")) == "shared"
    assert "No such file" in sides.output("cat", project.write("prompt.txt", "new"))
    assert sides.call("true", f"{sides.root}-2/x").argv[1] == f"{sides.root}-2/x"


def test_what_only_the_candidate_has_built_is_refused_until_setup_builds_it(sides, project):
    built = project.write("build/app", "#!/bin/sh\necho new\n")
    built.chmod(0o755)
    for argv in ([built], ["app"], ["sh", built]):
        with pytest.raises(NotOwnCodeError, match=r"build/app.*setup"):
            sides.call(*argv, path=[built.parent])
    Project(sides.baseline).write("build/app", "#!/bin/sh\necho old\n").chmod(0o755)
    assert sides.output("app", path=[built.parent]) == "old"


def test_a_wrapper_that_names_the_candidate_is_refused(sides, tmp_path):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'#!/bin/sh\nexec "{sides.root}/bin/tool"\n')
    with pytest.raises(NotOwnCodeError, match="bin/tool"):
        sides.call(wrapper)


def test_setup_never_installs_the_baseline_over_the_candidate(sides):
    path = [Path(sys.executable).parent]
    for root in (sides.root, sides.baseline):
        (root / "evals/dev.txt").write_text("pytest\n-e ..\n")
        (root / "evals/pins.txt").write_text(f"requests=={1 if root == sides.baseline else 2}")
    with pytest.raises(NotOwnCodeError, match="own environment"):
        sides.call("python", "-m", "pip", "install", "-r", "pins.txt", path=path)
    for wanted in (["-e", "libs/a"], [".[test]"], [sides.baseline], ["-r", "dev.txt"]):
        assert "pip" not in sides.call("python", "-m", "pip", "install", *wanted, path=path).argv
    for wanted in (["requests"], ["--target", "lib", "."], ["-r", "./other.txt"]):
        assert "pip" in sides.call("python", "-m", "pip", "install", *wanted, path=path).argv
    with pytest.raises(NotOwnCodeError, match="own environment"):
        sides.call("sh", "-c", "make && pip install -e .")
    own = "python -m venv .venv && .venv/bin/pip install -e ."
    assert sides.call("sh", "-c", own).argv[2] == own
