"""Skills and their evals, in the layouts and spellings that public repositories have."""

import json
import shutil
from collections import Counter

import pytest

from hardgate.model.errors import InputError
from hardgate.suite.loader import load_suite

EVALS = "skills/pen/evals/evals.json"
TASK = {"id": 1, "prompt": "write", "assertions": ["Says GOOD"]}
QUERY = {"query": "a pen", "should_trigger": True}


@pytest.fixture
def pen(skills):
    skills.skill("pen")
    skills.suite()
    return skills


def put(project, content, file=EVALS):
    project.write(file, json.dumps(content, indent=1, ensure_ascii=False))


def load(project, *, as_baseline=False):
    borrow = (lambda path: path) if as_baseline else None
    return load_suite(project.root / "a.eval.yml", project.root, {}, borrow=borrow)


def cases(project, **options):
    return {case.id: case for case in load(project, **options).cases if case.layer != "lint"}


def said(case):
    return [statement.text for statement in case.skill.statements]


def mistakes(project):
    with pytest.raises(InputError) as raised:
        load(project)
    assert all(mistake.remedy for mistake in raised.value.mistakes)
    return [(str(d.place), d.message.id.rpartition(".")[2]) for d in raised.value.diagnostics]


def notes(project):
    return {str(place): str(note) for place, note in load(project).reads.doubts.items()}


@pytest.mark.parametrize(
    ("name", "glob", "counts"),
    [("xcode", "xcode-disk-cleanup", (4, 16, 20, 10)), ("marketing", "skills/*", (7, 44, 0, 0))],
)
def test_two_real_skills_are_read_unedited(skills, reference_data, name, glob, counts):
    shutil.copytree(reference_data / "skills" / name, skills.root, dirs_exist_ok=True)
    skills.root.chmod(0o755)
    skills.suite(skills=glob)
    found = [case.skill for case in cases(skills).values()]
    layers = Counter(case.layer for case in found)
    statements = sum(len(case.statements) for case in found)
    positive = sum(case.should_trigger is True for case in found)
    assert (layers["task"], statements, layers["trigger"], positive) == counts
    assert notes(skills) == {}


@pytest.mark.parametrize(
    "written",
    [
        [TASK],
        TASK,
        {"test_cases": [TASK], "notes": ["Run these by hand."]},
        {"functional_evals": [TASK]},
        {"evals": {"1": {"prompt": "write", "assertions": "Says GOOD"}}},
        [{"id": "1", "question": "write", "expected_behavior": ["Says GOOD"], "ground_truth": "x"}],
        [{"id": 1, "task": "write", "expectedOutput": "Says GOOD", "assertions": []}],
        [TASK | {"assertions": [{"id": "1.1", "text": "Says GOOD", "type": "semantic"}]}],
        [TASK | {"assertions": [{"name": "is-good", "description": "Says GOOD"}]}],
        [TASK | {"expectations": ["Says GOOD"], "files": None}],
    ],
)
def test_each_spelling_gives_the_same_task(pen, written):
    put(pen, written)
    [task] = cases(pen).values()
    assert (task.id, task.fields, said(task)) == ("pen/1", {"prompt": "write"}, ["Says GOOD"])
    assert notes(pen) == {}


@pytest.mark.parametrize(
    ("file", "written"),
    [
        (
            "trigger_eval.json",
            [QUERY, QUERY | {"query": "a\xa0pen "}, {"query": "rain", "should_trigger": "false"}],
        ),
        ("eval_queries.json", {"queries": [QUERY, {"prompt": "rain", "expected": "no_trigger"}]}),
        ("triggers.json", {"should_trigger": ["a pen"], "should_not_trigger": ["rain"]}),
        ("evals.json", {"trigger_evals": [QUERY, {"query": "rain", "shouldTrigger": False}]}),
        ("evals.json", {"evals": [], "triggers": {"positive": ["a pen"], "negative": ["rain"]}}),
        ("evals.json", [QUERY, {"question": "rain", "expected_skill": None}]),
    ],
)
def test_each_spelling_gives_the_same_queries(pen, file, written):
    put(pen, written, f"skills/pen/evals/{file}")
    found = [(case.fields["prompt"], case.skill.should_trigger) for case in cases(pen).values()]
    assert found == [("a pen", True), ("rain", False)]


def test_nothing_that_an_eval_demands_is_dropped_in_silence(pen):
    typed = [{"type": "not_contains", "text": "TODO"}, {"type": "regex", "pattern": "a+"}]
    more = {"expectations": typed, "should_trigger": True, "must_not": ["Lie"], "asertion": "x"}
    put(pen, {"evals": [TASK | more], "holdout": [TASK]})
    put(pen, [TASK], "skills/pen/evals/extra-evals.json")
    task, query = cases(pen).values()
    assert said(task) == [
        "Says GOOD",
        'TODO {"type": "not_contains"}',
        '{"pattern": "a+", "type": "regex"}',
    ]
    assert query.skill.should_trigger
    told = " ".join(notes(pen).values())
    assert all(word in told for word in ("must_not", "asertion", "holdout", "No pattern"))
    assert "not read" in notes(pen)["skills/pen/evals/extra-evals.json"]
    assert task.skill.skill.eval_files == (EVALS, "skills/pen/evals/extra-evals.json")


def test_ids_depend_on_neither_order_nor_the_answer(pen):
    unnamed = [{"prompt": text, "expected_output": "GOOD"} for text in "abcd"]
    names = [{"name": "twin"}, {"name": "twin"}, {"name": "own"}, {"id": "lint"}]
    evals = [each | name for each, name in zip(unnamed, names, strict=True)]
    put(pen, [*evals, QUERY])
    before = {key: case.fields["prompt"] for key, case in cases(pen).items()}
    put(pen, [QUERY | {"should_trigger": False}, *reversed(evals)])
    assert {key: case.fields["prompt"] for key, case in cases(pen).items()} == before
    assert (len(before), before["pen/own"], before["pen/lint~task"]) == (5, "c", "d")


@pytest.mark.parametrize(
    ("second", "mistake", "is_kept"),
    [
        (TASK | {"prompt": "other"}, "same_id", True),
        ({"id": 2, "prompt": ["a"], "assertions": ["x"]}, "no_prompt", False),
        ({"id": 2, "prompt": "a", "assertions": []}, "no_statement", False),
        ({"id": 2, "prompt": "a", "assertions": ["x", 7]}, "bad_statement", True),
        ({"query": "a", "should_trigger": "maybe"}, "no_should_trigger", False),
        (TASK | {"id": 2, "files": ["gone.csv"]}, "no_file", True),
        (TASK | {"id": 2, "files": [7]}, "bad_file", True),
        (TASK | {"id": 2, "files": ["/etc/hostname"]}, "file_outside", True),
        (TASK | {"id": 2, "files": ["../../../secret"]}, "file_outside", True),
        (TASK | {"id": 2, "files": ["linked/secret"]}, "file_outside", True),
        (TASK | {"id": 2, "files": ["linked"]}, "file_outside", True),
        (TASK | {"id": 2, "files": [".git/config"]}, "file_outside", True),
        (TASK | {"id": 2, "files": ["evals/evals.json"]}, "attaches_answers", True),
        (TASK | {"id": 2, "files": [{"path": "../x", "content": ""}]}, "name_outside", True),
        (TASK | {"id": 2, "files": {"a": "", "a/b": ""}}, "clash", True),
    ],
)
def test_a_bad_eval_is_refused_at_its_line_but_leaves_a_baseline_readable(
    pen, second, mistake, is_kept
):
    secret = pen.write("../secret", "hidden")
    pen.write(".git/config", "token")
    pen.write("skills/pen/linked/plain", "").with_name("secret").symlink_to(secret)
    pen.write(EVALS, f"[\n{json.dumps(TASK)},\n{json.dumps(second)}\n]")
    assert mistakes(pen) == [(f"{EVALS}:3", mistake)]
    earlier = cases(pen, as_baseline=True)
    assert len(earlier) == 1 + is_kept
    assert not any(case.skill.attached for case in earlier.values())


@pytest.mark.parametrize(("text", "line"), [('{\n"evals": [,]}', 2), ('{"evals": 3}', 1), ("7", 1)])
def test_a_file_without_a_list_is_exit_2_and_no_baseline(pen, text, line):
    pen.write(EVALS, text)
    [error] = pen.run().errors
    assert (error["file"], error["line"], bool(error["remedy"])) == (EVALS, line, True)
    with pytest.raises(InputError):
        load(pen, as_baseline=True)


def test_a_query_cannot_go_both_ways(pen):
    put(pen, [QUERY, QUERY | {"should_trigger": False}])
    assert mistakes(pen) == [(f"{EVALS}:6", "both_ways")]


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("skills/evals/evals.json", "pen"),
        ("evals/evals.json", "plugin:pen"),
        ("evals/pen/evals.json", None),
        ("tests/pen/evals/evals.json", None),
        ("skills/pen/evals.json", "its-old-name"),
    ],
)
def test_evals_beside_a_skill_are_found_and_a_skill_without_any_gets_a_note(pen, file, name):
    pen.skill("ink")
    put(pen, {"skill_name": name, "evals": [TASK]}, file)
    put(pen, [QUERY], file.replace("evals.json", "trigger-evals.json"))
    assert [case.category for case in cases(pen).values()] == ["pen", "pen"]
    [(place, note)] = notes(pen).items()
    assert place == "skills/ink/SKILL.md:1" and "skills/ink/evals/evals.json" in note


@pytest.mark.parametrize(
    "file", ["skills/pen/evals/activation.json", "testing/pen/pen-workspace/trigger-eval.json"]
)
def test_queries_in_a_file_that_is_not_read_get_a_note(pen, file):
    put(pen, [TASK])
    put(pen, [QUERY], file)
    assert "not read" in notes(pen)[file]


def test_queries_in_a_folder_called_eval_are_read(pen):
    put(pen, [TASK])
    put(pen, [QUERY], "skills/pen/eval/triggers.json")
    assert sorted(case.layer for case in cases(pen).values()) == ["task", "trigger"]


def test_evals_for_no_known_skill_are_called_out(pen):
    put(pen, {"skill_name": "pencil", "evals": [TASK]}, "evals/evals.json")
    assert mistakes(pen) == [
        ("evals/evals.json", "unknown_owner"),
        ("skills/pen/SKILL.md:1", "no_evals"),
    ]
    assert cases(pen, as_baseline=True) == {}
    put(pen, [TASK])
    assert "`pencil`" in notes(pen)["evals/evals.json"]
    put(pen, {"skill_name": "pen", "evals": [TASK | {"prompt": "more"}]}, "evals/evals.json")
    assert [case.fields["prompt"] for case in cases(pen).values()] == ["write", "more"]


@pytest.mark.parametrize(
    ("globs", "folders"),
    [
        ("**", [".claude/skills/own", "skills/ink", "skills/pen"]),
        (["**/SKILL.md", "!.claude", "!skills/i*"], ["skills/pen"]),
        ([".claude/skills/*", "./skills/pen/"], [".claude/skills/own", "skills/pen"]),
        (".claude/skills/*", [".claude/skills/own", ".claude/skills/pen"]),
        ("skills/pen/SKILL.md", ["skills/pen"]),
    ],
)
def test_globs_find_each_skill_once(pen, globs, folders):
    pen.add_skills("pen", "ink")
    for folder in (".claude/skills/own", "skills/pen/evals/files/sample", "ignored/pen"):
        pen.write(f"{folder}/SKILL.md", "No front matter")
    (pen.root / ".claude/skills/pen").symlink_to("../../skills/pen")
    pen.write(".gitignore", "ignored/")
    pen.git("init", "-q")
    pen.suite(skills=globs)
    suite = load(pen)
    assert [skill.folder for skill in suite.skills] == folders
    assert not any(path.name == "SKILL.md" for path in suite.reads.files)


@pytest.mark.parametrize(
    ("globs", "mistake"),
    [
        (["skills/*", "skils/*"], "no_match_here"),
        ("skills", "no_match_here"),
        ("!skills/*", "all_left_out"),
        ("*/pen", "same_name"),
        (["skills/*", "../outside"], "skill_outside"),
    ],
)
def test_globs_that_cannot_be_run_are_refused(pen, globs, mistake):
    pen.evals("pen")
    pen.write("copy/pen/SKILL.md", "")
    pen.write("../outside/SKILL.md", "")
    pen.suite(skills=globs)
    assert [found for _, found in mistakes(pen)] == [mistake]


def test_a_skill_at_the_root_keeps_its_cases_on_the_baseline_and_with_broken_yaml(skills):
    skills.write("SKILL.md", "---\nname: pen\ndescription: Use for pen\n---\nGOOD")
    put(skills, [TASK | {"prompt": "a pen"}], "evals/evals.json")
    skills.suite(skills=".")
    skills.commit()
    skills.write("SKILL.md", "---\nname: pen\ndescription: Use for pen\nnote: a: b\n---\nGOOD")
    done = skills.check()
    assert (done.statuses, done.report["edits"]) == ({"pen/lint": "fail", "pen/1": "pass"}, [])
    assert done.code == 1


def test_a_skill_is_installed_under_one_safe_name_that_no_other_has(pen):
    pen.evals("pen")
    for folder, name in {"a": "quill", "b": "pen", "c": "../../up"}.items():
        pen.write(f"skills/{folder}/SKILL.md", f"---\nname: {name}\ndescription: x\n---\n")
    assert [skill.installed_as for skill in load(pen).skills] == ["quill", "b", "c", "pen"]


def test_the_listing_holds_only_what_an_agent_knows_beforehand(pen):
    def listing(**parts):
        pen.skill("pen", **parts)
        return load(pen).skills[0].listing

    pen.evals("pen")
    plain = listing()
    assert listing(body="New", front="license: MIT\nmetadata: {version: '2'}\n") == plain
    others = [listing(words="ink"), listing(front="when_to_use: x\n")]
    others.append(listing(front="disable-model-invocation: true\n"))
    pen.write("skills/pen/agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    assert len({plain, *others, listing()}) == 5


@pytest.mark.parametrize(
    ("files", "prompt", "names"),
    [
        (["evals/files/app/a.py"], "Fix it", ["app/a.py"]),
        (["evals/files/app/a.py"], "Fix evals/files/app/a.py.", ["evals/files/app/a.py"]),
        (["evals/files/app/a.py"], "请修复data/a.py的错误", ["data/a.py"]),
        (["evals/files/app/a.py"], "Fix ~/work/a.py or ../a.py, not data.py", ["app/a.py"]),
        (["files/app/a.py", "files\\app\\lib\\a.py"], "Fix lib/a.py", ["a.py", "lib/a.py"]),
        (["evals/files/app/"], "Review it", ["app/a.py", "app/lib/a.py"]),
        (["evals/files/app"], "Fix lib/a.py", ["a.py", "lib/a.py"]),
        (["app/a.py", "app/lib/a.py"], "Compare each a.py", ["app/a.py", "app/lib/a.py"]),
        ([{"path": "../../shared/数据.csv"}], "分析数据.csv", ["数据.csv"]),
        (["shared/数据.csv", "SKILL.md"], "Read", ["shared/数据.csv"]),
        (["evals"], "Read", ["evals/files/app/a.py", "evals/files/app/lib/a.py"]),
    ],
)
def test_attached_files_lie_where_the_prompt_says(pen, files, prompt, names):
    for name in ("a.py", "lib/a.py"):
        pen.write(f"skills/pen/evals/files/app/{name}", name)
    pen.write("shared/数据.csv", "1")
    put(pen, [TASK | {"prompt": prompt, "files": files}])
    [task] = cases(pen).values()
    assert sorted(task.skill.attached) == names
    assert all((pen.root / path).is_file() for path in task.skill.attached.values())


def test_the_agent_gets_the_files_and_their_list_and_no_text_is_a_template(pen):
    pen.write("skills/pen/evals/files/a.csv", "1")
    files = ["evals/files/a.csv", {"path": "{{ b }}.txt", "content": "{% x"}]
    put(pen, [{"name": "{{ n", "prompt": "pen {{ x }}", "assertions": ["{# GOOD"], "files": files}])
    done = pen.run()
    [call] = pen.calls()
    assert done.statuses["pen/{{ n"] == "pass"
    assert call["prompt"].startswith("pen {{ x }}\n\n")
    assert call["prompt"].endswith(":\n- a.csv\n- {{ b }}.txt")
    assert {"a.csv", "{{ b }}.txt"} < set(call["files"])
