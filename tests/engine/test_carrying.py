"""A check pays only for what the change can affect, and carries no break over."""

import json
from pathlib import Path

import pytest

from support.repositories import event_variables
from support.skills import AGENT, PYTHON

TRIGGERS = ["about ink", "about pen", "the weather", "the weather"]


def carried(done):
    return {id_ for id_, case in done.cases.items() if case["carried_over"]}


def check_as_planned(project, *arguments):
    planned = project.hardgate("plan", "--base", "main", "--json", *arguments).report["calls"]
    assert project.calls() == []
    done, prompts = project.check(*arguments), project.prompts()
    assert planned == len(prompts)
    return done, prompts


@pytest.fixture
def stored(skills):
    skills.add_skills("ink", "pen")
    skills.write("README.md", "Skills")
    skills.suite(control=True, ratchet="balanced")
    assert skills.store_baseline().code == 0
    return skills


def test_an_edit_of_the_readme_makes_no_call_and_every_report_names_the_commit(stored, tmp_path):
    first = stored.git("rev-parse", "main")
    stored.write("README.md", "Our skills")
    done, prompts = check_as_planned(stored)
    assert (done.code, prompts, carried(done)) == (0, [], set(done.cases))
    assert done.suite["metrics"]["lift"]["value"] == 1
    assert done.suite["spent"]["judge"]["calls"] == 0
    stored.git("checkout", "-q", "main")
    stored.commit()
    assert stored.check("--out", tmp_path / "push").code == 0
    stored.hardgate("publish", tmp_path / "push")
    stored.git("checkout", "-qB", "change")
    stored.write("README.md", "Our own skills")
    printed = stored.hardgate("check", "--out", tmp_path / "next").stdout
    for text in (printed, (tmp_path / "next/report.md").read_text()):
        assert f"8 of 8 results were carried over from {first[:7]}" in " ".join(text.split())
    assert stored.calls() == []


def test_an_edit_of_one_skill_runs_its_own_cases_on_the_candidate_alone(stored):
    stored.skill("pen", "BAD", front="metadata: {version: '2'}\n")
    done, prompts = check_as_planned(stored)
    assert prompts == ["about pen", "do pen", "the weather"]
    assert done.cases["pen/1"]["control"]["ran_on"] == stored.git("rev-parse", "main")
    assert (done.cases["pen/1"]["change"], sorted(done.reasons)) == ("regressed", ["cases_failed"])
    assert {id_.partition("/")[0] for id_ in carried(done)} == {"ink"}


@pytest.mark.parametrize("thief", ["ink", "fox"])
def test_a_description_that_steals_another_skills_queries_blocks(stored, thief):
    stored.skill(thief, words=f"{thief} pen")
    stored.evals(thief)
    done, prompts = check_as_planned(stored)
    [stolen] = [case for case in done.cases.values() if case["change"] == "regressed"]
    assert (done.code, stolen["trigger"], stolen["category"]) == (1, "missed", "pen")
    assert f"used {thief} instead" in done.report["reasons"][0]["message"]
    assert "do pen" not in prompts


def test_a_query_that_went_through_the_edited_skill_is_run_again(skills):
    skills.add_skills("ink", "pen")
    skills.evals("pen", triggers={"only ink": False, "rain": False})
    skills.suite()
    skills.store_baseline()
    skills.skill("ink", "GOOD, and now use the other skill")
    _, prompts = check_as_planned(skills)
    assert (prompts.count("only ink"), "rain" in prompts) == (1, False)


def test_joined_shards_count_what_was_carried_and_paid_once(stored, tmp_path):
    stored.skill("pen", "GOOD too")
    for n in (1, 2):
        stored.check("--shard", f"{n}/2", "--out", tmp_path / f"shards/{n}")
    done = stored.hardgate("join", "--json", tmp_path / "shards")
    note, of_control = done.report["notes"]
    assert "1 task was run again" in of_control
    assert ("4 of 8 results" in note, done.suite["spent"]["target"]["calls"]) == (True, 3)
    changed = {id_ for id_, case in done.cases.items() if case["change"] != "same"}
    assert changed == {"pen/1"}


def test_a_new_eval_runs_alone_and_a_loosened_one_is_guarded(stored):
    stored.evals("pen", {"do pen": ["Says GOOD"], "use pen": ["Says GOOD"]})
    done, prompts = check_as_planned(stored)
    assert (done.code, prompts) == (0, ["use pen"] * 2)
    stored.skill("pen", "BAD")
    stored.evals("pen", {"do pen": ["Says BAD"]})
    [reason] = stored.check().report["reasons"]
    assert (reason["code"], reason["hides_failure"]) == ("suite_weakened", True)
    assert reason["file"] == "skills/pen/evals/evals.json"


def test_a_reworded_prompt_is_paid_for_once_and_the_old_one_not_at_all(stored):
    stored.evals("pen", {"please do pen": ["Says GOOD"]})
    done, prompts = check_as_planned(stored)
    assert (done.code, prompts) == (0, ["please do pen"] * 2)
    assert [edit["hides_failure"] for edit in done.report["edits"]] == [False]


def test_a_query_whose_answer_is_flipped_to_hide_a_miss_is_guarded(stored):
    stored.skill("pen", words="do")
    stored.evals("pen", triggers={"about pen": False, "the weather": False})
    [reason] = stored.check().report["reasons"]
    assert (reason["code"], reason["hides_failure"]) == ("suite_weakened", True)


def test_a_removed_query_is_named_by_its_text(stored):
    stored.evals("pen", triggers={"about pen": True})
    [reason] = stored.check().report["reasons"]
    assert 'its query is "the weather"' in reason["message"]


def test_a_renamed_skill_keeps_its_baseline_and_a_removed_one_blocks_unpaid(stored):
    stored.git("mv", "skills/pen", "skills/quill")
    stored.skill("quill", words="pen")
    evals = stored.root / "skills/quill/evals/evals.json"
    evals.write_text(evals.read_text().replace('"pen"', '"quill"'))
    done = stored.check()
    assert (sorted(done.reasons), done.cases["quill/1"]["former_id"]) == ([], "pen/1")
    stored.git("rm", "-rqf", "skills/quill")
    stored.calls()
    done, prompts = check_as_planned(stored)
    assert (sorted(done.reasons), prompts) == (["suite_weakened"], ["about ink", "the weather"])


@pytest.mark.parametrize(("body", "found"), [("GOOD", []), ("FINE", ["suite_weakened"])])
def test_a_task_that_is_edited_as_its_skill_is_renamed_is_not_removed(stored, body, found):
    stored.git("mv", "skills/pen", "skills/quill")
    stored.skill("quill", body, words="pen")
    triggers = {"about pen": True, "the weather": False}
    stored.evals("quill", {"please do pen": [f"Says {body}"]}, triggers)
    done = stored.check()
    assert (sorted(done.reasons), done.cases["quill/1"]["former_id"]) == (found, "pen/1")


def test_with_nothing_stored_a_case_runs_once_for_both_sides(stored):
    done, prompts = check_as_planned(stored, "--no-reuse")
    assert prompts == sorted([*TRIGGERS, *["do ink", "do pen"] * 2])
    assert (done.code, carried(done)) == (0, set())
    assert {case["change"] for case in done.cases.values()} == {"same"}


def test_all_a_schedule_and_a_named_case_run_afresh(stored):
    done, prompts = check_as_planned(stored, "--all")
    assert (carried(done), set(prompts)) == (set(), {*TRIGGERS, "do ink", "do pen"})
    assert carried(stored.check("--case", "pen/1")) == set()
    env = event_variables(stored, "schedule", {}, ref="refs/heads/change")
    assert carried(stored.check("--base", "main", env=env)) == set()


def test_a_file_behind_a_link_in_a_skill_counts(skills):
    skills.add_skills("ink", "pen")
    skills.write("shared/guide.md", "One")
    (skills.root / "skills/pen/docs").symlink_to("../../shared")
    skills.suite()
    skills.store_baseline()
    skills.write("shared/guide.md", "Two")
    assert {id_.partition("/")[0] for id_ in carried(skills.check())} == {"ink"}


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({"setup": ["true"]}, "notes.md"),
        ({"copy": ["notes.md"]}, "notes.md"),
        ({"args": ["--append-system-prompt-file={{ root }}/notes.md"]}, "notes.md"),
        ({}, ".github/workflows/evals.yml"),
    ],
)
def test_skills_depend_on_whatever_sets_their_agent_up(skills, keys, path):
    skills.add_skills("pen")
    skills.write(path, "# hardgate")
    skills.suite(target={"agent": "claude-code"} | keys)
    skills.write("README.md", "One")
    skills.commit()

    def calls():
        return skills.hardgate("plan", "--base", "main", "--json").report["calls"]

    skills.git("checkout", "-qB", "change")
    skills.write("README.md", "Two")
    assert calls() == (6 if "setup" in keys else 3)
    skills.write(path, "# hardgate, edited")
    assert calls() == 6


def test_a_skill_at_the_root_does_not_depend_on_the_readme(skills):
    skills.add_skills("pen")
    for path in (skills.root / "skills/pen").iterdir():
        path.rename(skills.root / path.name)
    skills.write("README.md", "One")
    skills.suite(skills=".")
    assert skills.store_baseline().code == 0
    skills.write("README.md", "Two")
    assert (skills.check().code, skills.calls()) == (0, [])
    skills.run("--out", "results")
    skills.write("site/hardgate-site.json", "{}")
    assert (skills.calls()[0]["files"], skills.check().code) == ([".claude/skills/pen/SKILL.md"], 0)
    assert skills.calls() == []
    skills.write("references/more.md", "More")
    assert carried(skills.check()) == set()


def test_an_error_is_never_carried_over_and_another_model_is_named(skills):
    skills.add_skills("pen")
    skills.evals("pen", triggers={"CRASH": False})
    skills.suite(target=skills.target | {"pass_env": ["MODEL"]})
    skills.store_baseline()
    assert check_as_planned(skills)[1] == ["CRASH"]
    skills.skill("pen", "GOOD too")
    notes = skills.check(env={"MODEL": "large"}).report["notes"]
    assert any("answered by small, and the candidate by large" in note for note in notes)


def test_a_noisy_fall_from_stored_results_is_confirmed_on_fresh_ones(skills):
    skills.skill("pen")
    skills.evals("pen", {f"pen {n}": ["Says GOOD"] for n in range(8)}, {})
    target, bounds = skills.target | {"pass_env": ["MODEL"]}, {"pass_rate": {"max_drop": 0.1}}
    skills.suite(target=target, noisy=True, thresholds=bounds, budget={"calls": 0})
    skills.store_baseline()
    skills.skill("pen", "GOOD too")
    assert (skills.check().code, len(skills.calls())) == (0, 8)
    assert (skills.check(env={"MODEL": "broken"}).code, len(skills.calls())) == (0, 16)
    skills.skill("pen", "BAD")
    assert sorted(skills.check().reasons) == ["threshold_breached"]


def test_the_plan_counts_a_noisy_suites_second_looks(skills):
    skills.add_skills("ink", "pen")
    skills.suite(noisy=True, explain="regressions", thresholds={"pass_rate": 0.5})
    skills.store_baseline()
    skills.skill("pen", "GOOD too")
    assert check_as_planned(skills)[1] == sorted(["about pen", "do pen", "the weather"] * 2)


def declared(project, **keys):
    project.write("tool.sh", 'echo {} >> "$CALL_LOG"; cat lib/word.txt')
    project.write("lib/word.txt", "hello")
    project.write("docs/guide.md", "Read me")
    target = {"command": ["sh", "tool.sh"], "env": {"CALL_LOG": str(project.log)}}
    usual = {
        "target": target,
        "depends_on": ["lib/**"],
        "cases": [{"id": "a", "expected": "hello"}],
    }
    project.write("a.eval.yml", {k: v for k, v in (usual | keys).items() if v is not None})


@pytest.mark.parametrize(
    ("path", "calls"), [("docs/guide.md", 0), ("lib/word.txt", 1), ("lib/new", 1), ("tool.sh", 1)]
)
def test_depends_on_and_the_files_that_the_target_names_count(skills, path, calls):
    declared(skills)
    skills.store_baseline()
    with (skills.root / path).open("a") as file:
        file.write("\n")
    assert (skills.check().code, len(skills.calls())) == (0, calls)


@pytest.mark.parametrize(
    "target",
    [
        {"python": "app.main:answer", "env": {"PYTHONPATH": "src"}},
        {"command": ["sh", "-c", "cd . && cat 'src/app/main.py'"]},
        {"command": ["cat"], "stdin": "{{ source('src/app/main.py') }}"},
        {"command": ["sh", "-c", "cat $FILE"], "env": {"FILE": "{{ root }}/src/app/main.py"}},
    ],
)
def test_a_file_counts_however_the_target_names_it(skills, target):
    declared(skills, target=target, cases=[{"id": "a", "checks": [{"contains": "hello"}]}])
    skills.write("src/app/main.py", "def answer(_): return 'hello'")
    assert skills.store_baseline().code == 0
    skills.write("src/app/main.py", "def answer(_): return 'bye'")
    assert sorted(skills.check().reasons) == ["cases_failed"]


@pytest.mark.parametrize(
    ("before", "after", "weakens"),
    [
        (None, ["docs/**"], True),
        (["lib/**", "docs/**"], ["docs/**"], True),
        (["lib/**"], ["lib/**", "!lib/word.txt"], True),
        (["lib/*.txt"], ["lib/**", "docs/**"], False),
        (["lib/**"], None, False),
    ],
)
def test_adding_or_narrowing_it_is_a_weakening_that_hides_nothing(skills, before, after, weakens):
    skills.write("lib/other.txt", "It still counts.")
    declared(skills, depends_on=before, ratchet="balanced")
    skills.store_baseline()
    declared(skills, depends_on=after, ratchet="balanced")
    skills.write("lib/word.txt", "bye")
    assert sorted(skills.check().reasons) == ["cases_failed", *["suite_weakened"] * weakens]


@pytest.mark.parametrize("glob", ["libs/**", "dist/**"])
def test_a_glob_that_no_change_could_match_is_refused(skills, glob):
    skills.write(".gitignore", "dist\n")
    skills.write("dist/built.js", "built")
    declared(skills, depends_on=["lib/**", glob])
    skills.commit()
    done = skills.hardgate("check")
    assert (done.code, f"`{glob}` in `depends_on` matches no file" in done.stderr) == (2, True)


@pytest.mark.parametrize("globs", [["!docs/**"], ["lib/**", "!lib/**"]])
def test_globs_that_leave_no_file_in_are_refused(skills, globs):
    declared(skills, depends_on=globs)
    skills.commit()
    done = skills.hardgate("check")
    assert (done.code, "`depends_on` excludes every file" in done.stderr) == (2, True)


@pytest.mark.parametrize(("path", "is_run"), [("docs/guide.md", False), ("lib/word.txt", True)])
def test_a_suite_can_depend_on_everything_but_some_files(skills, path, is_run):
    declared(skills, depends_on=["**", "!docs/**"])
    assert is_run_after(skills, path) == is_run


def test_a_recording_is_not_made_again_for_a_change_that_cannot_affect_it(skills):
    row = json.dumps({"id": "a", "output": "WORD"})
    record = f"echo {{}} >> $CALL_LOG; echo '{row}' | sed s/WORD/$(cat lib/word.txt)/ > out.jsonl"
    recorded = {"command": ["sh", "-c", record], "file": "out.jsonl"}
    target = {"recorded": recorded, "env": {"CALL_LOG": str(skills.log)}}
    skills.write(".gitignore", "out.jsonl\n")
    declared(skills, target=target, cases=None, checks=[{"equals": "hello"}])
    assert skills.store_baseline().code == 0
    skills.write("docs/guide.md", "Read us")
    for flags, calls in (([], 0), (["--no-reuse"], 1)):
        planned = skills.hardgate("plan", "--base", "main", "--json", *flags).report["calls"]
        assert (skills.check(*flags).code, planned, len(skills.calls())) == (0, calls, calls)
    skills.write("lib/word.txt", "bye")
    assert sorted(skills.check().reasons) == ["cases_failed"]


def is_run_after(project, path, text="bye"):
    """Whether a check makes a call once that file has changed."""
    assert project.store_baseline().code == 0
    project.write(path, text)
    return project.hardgate("plan", "--base", "main", "--json").report["calls"] > 0


@pytest.mark.parametrize(
    ("words", "path"),
    [
        ("gl/*.txt", "gl/a.txt"),
        ("`cat $PWD/a.txt`", "a.txt"),
        ("${F:-a.txt}", "a.txt"),
        ("'my dir/a.txt';", "my dir/a.txt"),
        ("'my file.txt'", "my file.txt"),
        ("lib/../app/main", "app/main.js"),
    ],
)
def test_a_file_counts_as_a_shell_or_node_would_find_it(skills, words, path):
    declared(skills, target={"command": ["sh", "-c", f"echo hello; : {words}"]})
    skills.write(path, "hello")
    assert is_run_after(skills, path)


def test_a_service_and_a_listed_file_of_cases_count(skills):
    service = {"command": ["sh", "-c", "sleep 9", "{{ root }}/server.py"]}
    skills.write("server.py", "")
    skills.write("lib/cases.yml", [{"id": "a", "expected": "hello"}])
    declared(skills, services={"api": service}, cases="lib/cases.yml")
    skills.commit()
    skills.git("checkout", "-qB", "change")

    def on_baseline():
        plan = skills.hardgate("plan", "--base", "main", "--json").report
        return plan["suites"][0]["baseline_calls"]

    skills.write("docs/guide.md", "Edited")
    assert on_baseline() == 0
    for path in ("server.py", "lib/cases.yml"):
        with (skills.root / path).open("a") as file:
            file.write("# Edited\n")
        assert on_baseline() == 1
        skills.git("checkout", "--", path)


@pytest.mark.parametrize("edit", ["target", "middle link"])
def test_a_change_counts_through_any_chain_of_links(skills, edit):
    declared(skills, depends_on=["lib"])
    for version in ("v1", "v2"):
        skills.write(f"shared/{version}/word.txt", "hello")
    (skills.root / "shared/current").symlink_to("v1")
    (skills.root / "lib/word.txt").unlink()
    (skills.root / "lib/word.txt").symlink_to("../shared/current/word.txt")
    assert not is_run_after(skills, "shared/v2/word.txt")
    if edit == "target":
        skills.write("shared/v1/word.txt", "bye")
    else:
        (skills.root / "shared/current").unlink()
        (skills.root / "shared/current").symlink_to("v2")
    assert sorted(skills.check().reasons) == ["cases_failed"]


def test_a_ring_of_links_ends(skills):
    declared(skills)
    for name in "abcd":
        skills.write(f"{name}/file", "One")
        for other in set("abcd") - {name}:
            (skills.root / name / other).symlink_to(f"../{other}")
    assert not is_run_after(skills, "a/file")


def test_a_baseline_that_first_fails_to_start_in_a_rerun_is_not_comparable(skills):
    target = {"command": ["cat", "lib/word.txt"], "setup": ["test", "-e", "ignored"]}
    skills.write(".gitignore", "ignored")
    skills.write("ignored", "")
    declared(skills, target=target, noisy=True, thresholds={"pass_rate": 0})
    skills.store_baseline()
    skills.write("lib/word.txt", "bye")
    assert sorted(skills.check().reasons) == ["not_comparable"]


def test_an_uncommitted_edit_in_a_submodule_counts(skills, tmp_path):
    module = type(skills)(tmp_path / "module")
    module.write("word.txt", "hello")
    module.commit()
    declared(skills, depends_on=["vendor/word.txt"])
    skills.commit()
    skills.git("-c", "protocol.file.allow=always", "submodule", "add", str(module.root), "vendor")
    assert is_run_after(skills, "vendor/word.txt")


def test_a_file_beside_the_suite_does_not_draw_a_glob_away_from_the_root(skills):
    target = {"command": ["sh", "-c", "cd ..; . ./tool.sh"], "env": {"CALL_LOG": str(skills.log)}}
    declared(skills, target=target)
    skills.write("evals/lib/notes.md", "Notes")
    (skills.root / "a.eval.yml").rename(skills.root / "evals/a.eval.yml")
    assert is_run_after(skills, "lib/word.txt")


def test_listing_a_forgotten_file_refreshes_what_was_carried_past_it(skills):
    declared(skills)
    skills.store_baseline()
    declared(skills, depends_on=["lib/**", "docs/**"])
    assert (skills.check().code, len(skills.calls())) == (0, 1)


def test_a_run_that_skipped_its_setup_is_not_carried_over(skills):
    declared(skills, target={"command": ["echo", "hello"], "setup": ["true"]})
    skills.store_baseline("--no-setup")
    assert carried(skills.check()) == set()


def test_a_masked_setting_does_not_hide_the_stored_run(skills):
    target = {"command": ["echo", "hello"], "pass_env": ["GATEWAY"]}
    declared(skills, target=target, conditions={"judge_at": "http://gateway.test/v1"})
    env = {"GATEWAY": "http://gateway.test"}
    skills.store_baseline(env=env)
    assert carried(skills.check(env=env)) == {"a"}


def test_a_shared_file_that_a_skill_names_is_installed_and_counts(skills):
    skills.add_skills("ink")
    answers = ["pen-workspace/grading.json", "out/cases.jsonl", "out/report.json", "CLAUDE.md"]
    for name in (*answers, "shared/more/why.md"):
        skills.write(name, "Text")
    named = " ".join(f"../../{name}" for name in (*answers, "shared/rules.md"))
    skills.skill("pen", f"GOOD. Follow {named}, and see [ink](../ink/).")
    skills.evals("pen")
    skills.write("shared/rules.md", "Be brief, for [this reason](more/why.md).")
    skills.suite()
    skills.store_baseline()
    skills.write("shared/more/why.md", "Another reason")
    skills.check()
    [call] = skills.calls()
    given = ["shared/more/why.md", "shared/rules.md", "skills/ink/SKILL.md", "skills/pen/SKILL.md"]
    assert call["files"] == [f".claude/{name}" for name in given]


def test_a_file_that_a_script_or_the_plugins_root_names_is_installed_and_counts(skills):
    skills.skill("pen", "GOOD. Follow ${CLAUDE_PLUGIN_ROOT}/shared/rules.md.")
    skills.evals("pen")
    skills.write("skills/pen/scripts/run.sh", ". ../../../lib/common.sh")
    skills.write("lib/common.sh", "true")
    skills.write("shared/rules.md", "Be brief.")
    skills.suite()
    skills.store_baseline()
    skills.write("shared/rules.md", "Be kind.")
    answer = skills.check().cases["pen/1"]["output"]["stdout"]
    [call] = skills.calls()
    assert {".claude/shared/rules.md", ".claude/lib/common.sh"} < set(call["files"])
    assert "/.claude/shared/rules.md" in answer


def test_an_edit_of_a_linked_skill_runs_that_skill_alone(skills):
    skills.add_skills("ink", "pen")
    (skills.root / "skills/pen").rename(skills.root / "pen")
    (skills.root / "skills/pen").symlink_to("../pen")
    skills.write("agent.py", Path(AGENT[-1]).read_text())
    skills.suite(target=skills.target | {"command": [*PYTHON, "{{ root }}/agent.py"]})
    skills.store_baseline()
    skills.skill("pen", "GOOD still")
    assert {id_.partition("/")[0] for id_ in carried(skills.check())} == {"ink"}


def test_a_file_that_draws_a_guarded_glob_away_is_a_weakening(quick, on_branch):
    quick.write("data/word.txt", "hello")
    suite = {"target": {"command": ["cat", "../data/word.txt"]}, "guarded": ["data/**"]}
    quick.write("evals/a.eval.yml", suite | {"cases": [{"id": "a", "expected": "hello"}]})
    on_branch()
    quick.write("evals/data/notes.md", "Notes")
    assert sorted(quick.check().reasons) == ["suite_weakened"]
