import hashlib

import pytest

from hardgate.agents.artifact import changed_artifacts, freeze
from hardgate.model.observation import Observation


@pytest.fixture
def frozen(tmp_path):
    def frozen(answer, file=None, case_id="a", keep=True, tmp=None, **settings):
        return freeze(
            Observation(stdout=answer),
            settings,
            case_id=case_id,
            file_name=lambda name: file and file.format(name=name),
            run_folder=tmp_path,
            folder="artifacts/s",
            mask=lambda text: text.replace("hunter2", "***"),
            keep=keep,
            tmp=tmp,
        )

    return frozen


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("    return 1\n\n", "    return 1\n\n"),
        ("好的：\n```python\n    return 1\n```\n完成", "    return 1\n"),
        ("```sh\npip install x\n```\n```py\na\n```\n```py\nprint(a)\n```", "a\n"),
        ("```bash\necho 1\n```", "echo 1\n"),
        ("````md\n```\ninner\n```\n````", "```\ninner\n```\n"),
        ("~~~\r\na\r\n~~~\r\n", "a\r\n"),
        ("1. Write:\n\n    ```py\n    if a:\n        b\n    ```", "if a:\n    b\n"),
        ("```py\ncut(", "cut("),
        ("Use ```a``` here", "Use ```a``` here"),
        ('def f():\n    """\n    ```\n    f()\n    ```\n    """\n', None),
    ],
)
def test_code_is_taken_from_its_fence(frozen, answer, code):
    assert frozen(answer, extract="code").artifact.text == (code or answer)


@pytest.mark.parametrize(
    ("answer", "extracted"),
    [
        ('As [1] says, {x} in [0, 1) is {"a": "}"}. Done.', '{"a": "}"}'),
        ('Like {"long": "example"}:\n```json\n[1]\n```', "[1]\n"),
        ('Cut off: {"items": [{"ok": true}, {"ok"', None),
        ('Broken: {"a": 1,, "inner": {"ok": true}}', None),
        ("No JSON", None),
    ],
)
def test_json_is_found_in_prose(frozen, answer, extracted):
    assert frozen(answer, extract="json").extracted == extracted


def test_the_file_is_named_after_the_first_top_level_declaration(frozen):
    answer = "```\nuse()\n```\n```\nimport x\nif x:\n  def inner(): ...\nclass 门票: ...\n```"
    artifact = frozen(answer, "{name}.py", extract="code", name=r"^(?:def|class) (\w+)").artifact
    assert (artifact.name, artifact.path) == ("门票", "artifacts/s/门票.py")


def test_an_answer_with_no_name_fails_and_is_kept(frozen, tmp_path):
    found = frozen("Sorry.", "{name}.py", extract="code", name=r"^def (\w+)")
    assert (found.fault, (tmp_path / found.artifact.path).read_text()) == ("crash", "Sorry.")
    assert "`name` pattern" in str(found.error)


def test_no_name_escapes_or_overwrites(frozen, tmp_path):
    wanted = ["../x.py", "/x.py", "a/0.py", "a_0.py", "..", "Main.java", "Main.java", "Main.java"]
    artifacts = [frozen(str(n), file, case_id="../a").artifact for n, file in enumerate(wanted)]
    paths = [(tmp_path / artifact.path).resolve() for artifact in artifacts]
    assert [path.read_text() for path in paths] == list("01234567")
    assert all(path.is_relative_to(tmp_path.resolve() / "artifacts/s") for path in paths)
    assert [artifact.file for artifact in artifacts[-3:]] == ["Main.java"] * 3


def test_what_is_kept_is_masked_and_watched(frozen, tmp_path):
    kept, edited, removed = (frozen("key hunter2", f"{n}.py").artifact for n in "abc")
    assert (kept.text, (tmp_path / kept.path).read_text()) == ("key hunter2", "key ***")
    assert kept.digest == hashlib.sha256(b"key ***").hexdigest()
    (tmp_path / edited.path).chmod(0o644)
    (tmp_path / edited.path).write_text("better")
    (tmp_path / removed.path).unlink()
    assert changed_artifacts(tmp_path, [kept, edited, removed]) == [edited.path, removed.path]


def test_nothing_is_written_unless_it_is_to_be_kept(frozen, tmp_path):
    assert frozen("a", keep=False).artifact.path is None
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_the_agent_wrote(frozen, project, tmp_path):
    project.write("Main.java", "class Main {}")
    (tmp_path / "reference.java").write_text("the answer")
    (project.root / "Link.java").symlink_to(tmp_path / "reference.java")
    good, misnamed, link = (
        frozen("Done.", tmp=project.root, **{"from": name})
        for name in ("Main.java", "main.java", "Link.java")
    )
    assert (good.artifact.text, good.artifact.file) == ("class Main {}", "Main.java")
    assert (misnamed.fault, link.fault) == ("crash", "crash")
    assert "did not write main.java; its folder holds Link.java, Main.java" in str(misnamed.error)


@pytest.mark.parametrize("opening", ["<think>\n", ""])
def test_a_draft_in_the_reasoning_is_not_the_artifact(frozen, opening):
    draft = f'{opening}```json\n{{"n": 1}}\n```\nNo.\n</think>\n'
    for extract in ("code", "json"):
        seen = frozen(draft + '{"n": 2}', extract=extract)
        assert (seen.artifact.text, '{"n": 1}' in seen.reasoning) == ('{"n": 2}', True)
        assert frozen(draft, extract=extract).fault == "crash"
    assert frozen(draft, extract="none").artifact.text == draft
