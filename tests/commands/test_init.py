import json
import shutil

import jsonschema
import pytest
import yaml

from hardgate.github.starter_workflows import action_at
from support.project import Project

WORKFLOW = ".github/workflows/hardgate.yml"

PYTEST_SETTINGS = ["../**/conftest.py", "../*pytest.ini", "../*pytest.toml"]


def test_the_starter_passes_fits_its_schema_and_is_never_overwritten(project):
    started = project.hardgate("init")
    assert "/.hardgate/ @" in started.stdout
    assert project.run().suite["counts"]["pass"] == 4
    suite = project.root / "evals/starter.eval.yml"
    schema = suite.parent / suite.read_text().split("\n")[0].partition("$schema=")[2]
    jsonschema.validate(yaml.safe_load(suite.read_text()), json.loads(schema.read_text()))

    files = [path for path in project.root.rglob("*") if path.suffix in (".yml", ".py")]
    for path in files:
        path.write_text("mine")
    again = project.hardgate("init", "--json", "--owner", "@o/team").report
    assert again["written"] == [".github/CODEOWNERS"]
    assert {path.read_text() for path in files} == {"mine"}
    assert "/.hardgate/ @o/team\n" in (project.root / again["written"][0]).read_text()


def test_options_that_a_kept_workflow_ignores_are_called_out(project):
    project.write(WORKFLOW, "uses: YOUR_ORG/hardgate@COMMIT")
    steps = project.hardgate("init", "--json", "--shards=3", "--action=a/b@c").report["next"]
    assert steps[0].startswith(f"--action and --shards changed nothing in {WORKFLOW}")
    assert any("replace `YOUR_ORG/hardgate@COMMIT`" in step for step in steps)


def test_a_project_with_suites_gets_the_workflow_at_its_root_for_its_own_branch(project):
    project.write("app/own.eval.yml", "name: own")
    project.write("docs/CODEOWNERS", "* @someone")
    project.commit()
    project.git("branch", "-m", "master")
    started = Project(project.root / "app").hardgate("init", "--json", "--owner", "@me").report
    assert started["written"] == ["../.hardgate/suite.schema.json", f"../{WORKFLOW}"]
    workflow = yaml.safe_load((project.root / WORKFLOW).read_text())
    assert workflow[True]["push"] == {"branches": ["master"]}  # YAML 1.1 reads `on` as true.
    assert workflow["permissions"] == {}


@pytest.mark.parametrize("options", [(), ("--shards=2",)])
def test_the_workflow_runs_again_on_a_new_base_branch_and_skips_no_job(project, options):
    project.hardgate("init", *options)
    workflow = yaml.safe_load((project.root / WORKFLOW).read_text())
    events = {"opened", "synchronize", "reopened", "edited"}
    assert set(workflow[True]["pull_request"]["types"]) == events
    assert {job.get("if", "always()") for job in workflow["jobs"].values()} == {"always()"}


@pytest.mark.parametrize("option", ["--shards=257", "--action=a/b@c\nrun: x", "--owner=me"])
def test_a_bad_option_writes_nothing(project, option):
    assert project.hardgate("init", "--json", option).errors[0]["code"] == "bad_argument"
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/o/hardgate.git", "o/hardgate@abc"),
        ("https://user:secret@github.com/o/hardgate", "o/hardgate@abc"),
        ("git@github.com:o/hardgate.git", "o/hardgate@abc"),
        ("https://notgithub.com/o/hardgate", None),
        ("file:///srv/hardgate", None),
    ],
)
def test_the_action_is_found_where_hardgate_came_from(url, action):
    assert action_at(url, "abc") == action


def starter_target(project, folder="."):
    return yaml.safe_load((project.root / folder / "evals/starter.eval.yml").read_text())["target"]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"package-lock.json": ""}, ["npm ci --prefix .."]),
        ({"npm-shrinkwrap.json": ""}, ["npm ci --prefix .."]),
        ({"pnpm-lock.yaml": ""}, ["pnpm --dir .. install --frozen-lockfile"]),
        ({"yarn.lock": "# yarn lockfile v1"}, ["yarn --cwd .. install --frozen-lockfile"]),
        ({"yarn.lock": "# Made\n__metadata:\n  version: 8"}, ["yarn --cwd .. install --immutable"]),
        (
            {
                "yarn.lock": "",
                "package-lock.json": "",
                "package.json": '{"packageManager": "npm@11"}',
            },
            ["npm ci --prefix .."],
        ),
        (
            {"package-lock.json": "", "uv.lock": "", "pyproject.toml": "", "requirements.txt": ""},
            ["npm ci --prefix ..", "uv sync --project .. --locked --inexact"],
        ),
        ({"package-lock.json": "", ".gitignore": "package-lock.json"}, []),
        ({}, []),
    ],
)
def test_setup_comes_from_the_lock_files(quick, files, commands):
    for name, text in ({"package.json": "{}"} | files).items():
        quick.write(name, text)
    quick.commit()
    said = quick.hardgate("init").stdout
    assert [" ".join(argv) for argv in starter_target(quick).get("setup", [])] == commands
    assert all(f"`{command}`" in said for command in commands)
    assert ("--no-setup" in said) == bool(commands)
    assert "`setup`" not in quick.hardgate("init").stdout


def test_a_package_of_a_workspace_gets_the_root_lock_and_what_to_do_first(quick):
    for name in ("package.json", "pnpm-lock.yaml", "apps/web/package.json"):
        quick.write(name, "{}")
    quick.commit()
    quick.root.joinpath("bin").mkdir()
    quick.root.joinpath("bin/git").symlink_to(shutil.which("git"))
    env = {"PATH": str(quick.root / "bin")}
    steps = quick.hardgate("init", "apps/web", "--json", env=env).report["next"]
    assert starter_target(quick, "apps/web")["setup"][0][:3] == ["pnpm", "--dir", "../../.."]
    assert steps[0].startswith("Install pnpm")
    assert steps[1].startswith("Add node_modules to .gitignore")
    assert any("workflow" in step and "pnpm" in step for step in steps)


def test_the_starter_of_a_pip_project_passes_and_leaves_the_checkout_clean(quick):
    quick.write("requirements.txt", "--no-index\n")
    quick.commit()
    assert not any(".gitignore" in step for step in quick.hardgate("init", "--json").report["next"])
    quick.commit()
    done = quick.run(env={"PIP_DISABLE_PIP_VERSION_CHECK": "1"})
    assert done.suite["counts"]["pass"] == 4
    assert quick.git("status", "--porcelain") == ""


def written_suite(quick, runner):
    return yaml.safe_load((quick.root / f"evals/{runner}.eval.yml").read_text())


def test_found_pytest_tests_pass_their_first_check_and_leave_the_checkout_clean(quick):
    for name in ("conftest.py", "tests/data.txt", "shop.py", ".venv/test_theirs.py"):
        quick.write(name, "")
    quick.write(".gitignore", "__pycache__")
    quick.write("pytest.ini", "[pytest]\naddopts = --disable-plugin-autoload")
    quick.write("tests/test_shop.py", "import shop\ndef test_imports(): assert shop")
    quick.write("lib/cart_test.py", "def test_sum(): assert 1 + 1 == 2")
    quick.commit()
    quick.hardgate("init")
    suite = written_suite(quick, "pytest")
    assert suite["ratchet"] == written_suite(quick, "starter")["ratchet"] == "balanced"
    guarded = ["../tests/**", "../**/*_test.py", *PYTEST_SETTINGS]
    assert suite["guarded"] == guarded
    quick.commit()
    done = quick.check("evals/pytest.eval.yml")
    assert (done.code, done.suite["counts"]["pass"]) == (0, 2)
    assert quick.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("script", "runner", "command"),
    [
        ("tsc && CI=1 jest --watch -c j.js", "jest", "npx --no-install jest -c j.js --ci"),
        ("node --flag node_modules/jest/bin/jest.js", "jest", "npx --no-install jest --ci"),
        ("vitest run --reporter dot --dir src", "vitest", "npx --no-install vitest run --dir src"),
        ("NODE_OPTIONS='-r x' vitest", "vitest", "env NODE_OPTIONS=-r x npx --no-install vitest"),
        ("node --test src/*.test.js", "node", "sh -c node --test-reporter=junit"),
        ("mocha", None, None),
    ],
)
def test_javascript_tests_run_as_their_script_runs_them(quick, script, runner, command):
    needs = dict.fromkeys(["jest", "jest-junit", "vitest"], "*")
    quick.write("package.json", json.dumps({"scripts": {"test": script}, "devDependencies": needs}))
    for name in ("package-lock.json", "src/a.test.js", "src/__snapshots__/a.test.js.snap"):
        quick.write(name, "")
    quick.write("bin/node", "#!/bin/sh\necho v22.1.0").chmod(0o755)
    written = quick.hardgate("init", "--json", env={"PATH": str(quick.root / "bin")}).report
    names = {name for name in written["written"] if name.endswith(".eval.yml")}
    assert names == {f"evals/{name}.eval.yml" for name in ("starter", runner) if name}
    if runner:
        suite = written_suite(quick, runner)
        assert " ".join(suite["target"]["recorded"]["command"]).startswith(command)
        assert suite["guarded"][:2] == ["../**/__snapshots__/**", "../**/*.test.js"]
        assert any(runner in glob for glob in suite["guarded"][2:])
        assert suite["target"]["setup"] == [["npm", "ci", "--prefix", ".."]]


def test_tests_that_cannot_run_yet_get_their_suite_from_a_second_init(quick):
    def init(*packages, pytest_in):
        quick.write("package.json", json.dumps({"devDependencies": dict.fromkeys(packages, "*")}))
        quick.write("pyproject.toml", f"[tool.pytest]\n[dependency-groups]\ntest = {pytest_in}")
        return quick.hardgate("init", "--json").report

    quick.write("a.test.js", "")
    quick.write("test_a.py", "def test_a(): pass")
    quick.write("uv.lock", "")
    quick.write("evals/.gitignore", "")
    quick.commit()
    first = init("jest", pytest_in=[])
    assert "`npm install --save-dev jest-junit`" in "".join(first["next"])
    assert "`uv add --dev pytest`" in "".join(first["next"])
    second = init("jest", "jest-junit", pytest_in=["pytest>=8"])
    assert second["written"] == ["evals/pytest.eval.yml", "evals/jest.eval.yml"]
    assert "Add evals/jest.junit.xml to .gitignore" in "".join(second["next"])
    suite = written_suite(quick, "pytest")
    assert suite["target"]["setup"][-1][-2:] == ["--group", "test"]
    assert suite["guarded"] == ["../**/test_*.py", *PYTEST_SETTINGS]


@pytest.mark.parametrize(
    ("name", "settings", "guarded"),
    [
        ("pyproject.toml", '[tool.pytest]\ntestpaths = [\n  "qa/check_a.py",\n]', "qa/check_a.py"),
        ("setup.cfg", "[tool:pytest]\npython_files = check_* test.py", "**/check_*.py"),
        ("pytest.ini", "[pytest]\ntestpaths = qa\npython_files = *.py", "qa/**/*.py"),
        ("pytest.ini", "[pytest]\npython_files = *.py", "qa/check_a.py"),
    ],
)
def test_tests_that_pytest_settings_name_are_guarded_and_code_is_not(
    quick, name, settings, guarded
):
    quick.write("qa/check_a.py", "def test_sum(): assert 1 + 1 == 2")
    quick.write("shop.py", "PRICE = 1")
    assert "No tests or evals were found" in quick.hardgate("init").stdout
    quick.write(name, settings)
    assert "No tests or evals were found" not in quick.hardgate("init").stdout
    assert written_suite(quick, "pytest")["guarded"][:2] == [f"../{guarded}", PYTEST_SETTINGS[0]]
