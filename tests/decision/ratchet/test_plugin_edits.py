"""Both sides run the installed plug-in, so only the ratchet can show an edit to it."""

import json

import pytest

from support.plugin_folder import MODULE, PYPROJECT, write_plugin

SUITE = {
    "target": {"command": ["cat", "answer"]},
    "cases": [{"id": "a", "checks": [{"lower_case": True}]}],
}


@pytest.fixture(params=["tools/插件", "."])
def folder(request):
    return request.param


@pytest.fixture
def env(project, folder, tmp_path):
    """As after `pip install --editable FOLDER`, on a new branch."""
    write_plugin(project, folder)
    project.write("a.eval.yml", SUITE)
    project.write("answer", "quiet")
    project.commit()
    project.git("checkout", "-q", "-b", "change")
    source, about = (project.root / folder).resolve(), tmp_path / "site/own_checks-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: own-checks\nVersion: 1.0\n")
    entry = "[hardgate.predicates]\nlower_case = own_checks:is_lower_case\n"
    (about / "entry_points.txt").write_text(entry)
    (about / "direct_url.json").write_text(json.dumps({"url": source.as_uri(), "dir_info": {}}))
    return {"PYTHONPATH": f"{about.parent}:{source}"}


def test_a_gutted_predicate_blocks_until_that_very_edit_is_accepted(project, folder, env):
    project.write("answer", "LOUD")
    project.write(f"{folder}/own_checks.py", MODULE.replace("subject.islower()", "True"))
    project.commit()
    (reason,) = project.check(env=env).report["reasons"]
    assert (reason["code"], reason["hides_failure"]) == ("suite_weakened", None)
    assert reason["file"].endswith("own_checks.py")

    assert project.hardgate("accept", "--reason", "Case no longer matters.", env=env).code == 0
    assert project.check(env=env).code == 0
    project.write(f"{folder}/own_checks.py", MODULE.replace("subject.islower()", "1 == 1"))
    assert project.check(env=env).reasons == {"suite_weakened"}


def test_the_code_under_test_and_the_manual_and_tests_of_a_plugin_are_free(project, folder, env):
    project.write("answer", "calm")
    project.write("app.py", "print('new')")
    project.write(f"{folder}/README.md", "How to use it.")
    project.write(f"{folder}/test_own_checks.py", "")
    project.write(f"{folder}/pyproject.toml", PYPROJECT.replace("1.0", "1.1"))
    project.commit()
    assert project.check(env=env).reasons == set()


def test_a_module_that_the_plugin_imports_is_part_of_it(project, folder, env):
    project.git("checkout", "-q", "main")
    project.write(f"{folder}/own_checks.py", "from rules.case import is_lower_case\n")
    project.write(f"{folder}/rules/__init__.py", "")
    project.write(f"{folder}/rules/case.py", "from .inner import is_lower_case\n")
    project.write(f"{folder}/rules/inner.py", MODULE)
    project.commit()
    project.git("checkout", "-q", "-B", "change")
    project.write(f"{folder}/rules/inner.py", MODULE.replace("subject.islower()", "True"))
    assert project.check(env=env).reasons == {"suite_weakened"}


def test_pointing_the_name_at_another_function_is_an_edit(project, folder, env, tmp_path):
    project.write(
        f"{folder}/pyproject.toml", PYPROJECT.replace("own_checks:is_lower_case", "operator:ne")
    )
    entry = "[hardgate.predicates]\nlower_case = operator:ne\n"
    (tmp_path / "site/own_checks-1.0.dist-info/entry_points.txt").write_text(entry)
    assert project.check(env=env).reasons == {"suite_weakened"}


@pytest.mark.parametrize("folder", ["tools/new"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_plugin_may_move_but_not_change_on_the_way(project, folder, env, edited):
    project.git("checkout", "-q", "main")
    project.git("mv", folder, "tools/old")
    project.commit()
    project.git("checkout", "-q", "-B", "change")
    project.git("mv", "tools/old", folder)
    project.write(f"{folder}/own_checks.py", MODULE + "# Edited.\n" * edited)
    project.commit()
    assert project.check(env=env).reasons == ({"suite_weakened"} if edited else set())
