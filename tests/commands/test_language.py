"""`--language` and HARDGATE_LANGUAGE, for every command."""

import json
import re

import pytest

from hardgate.commands.main import COMMANDS
from hardgate.commands.parsing import CommandParser
from hardgate.messages.catalogue import whole_catalogue
from support.in_process import QuickProject

CHINESE = {"HARDGATE_LANGUAGE": "zh"}


@pytest.fixture
def quick(tmp_path):
    return QuickProject(tmp_path)


def is_chinese(text):
    return bool(re.search("[一-鿿]", text))


@pytest.mark.parametrize(
    ("line", "env", "wanted"),
    [
        ("run --nonsense", {}, False),
        ("run --nonsense", {"HARDGATE_LANGUAGE": ""}, False),
        ("run --nonsense", CHINESE, True),
        ("run --nonsense --language zh", {}, True),
        ("--language=zh run --nonsense", {}, True),
        ("run --nonsense --language en", CHINESE, False),
        ("--language zh nonsense", {}, True),
    ],
)
def test_the_flag_wins_over_the_variable_and_that_over_english(quick, line, env, wanted):
    done = quick.hardgate(*line.split(), "--json", env=env)
    [error] = done.errors
    assert (done.code, error["code"]) == (2, "usage")
    assert is_chinese(done.stderr) == is_chinese(error["message"]) == wanted


@pytest.mark.parametrize(
    ("flags", "env", "source"),
    [(["--language=fr"], {}, "--language"), ([], {"HARDGATE_LANGUAGE": "fr"}, "HARDGATE_LANGUAGE")],
)
def test_an_unknown_language_is_a_usage_error(quick, flags, env, source):
    [error] = quick.hardgate("schema", "--json", *flags, env=env).errors
    assert error["code"] == "usage"
    assert source in error["message"]
    assert "`zh`" in error["remedy"]


@pytest.mark.parametrize(
    "line",
    [
        "run --nonsense",
        "run --out",
        "run --no-setup=1",
        "run --regrade a --failed b",
        "run --language",
        "join",
        "site --port x",
        "schema x",
    ],
)
def test_the_parsers_own_errors_are_translated(quick, line):
    done = quick.hardgate(*line.split(), env=CHINESE)
    assert done.code == 2
    assert not re.search("argument|invalid|expected", done.stderr, re.IGNORECASE)


def test_help_is_translated(project):
    for words in (["--help"], ["check", "--help"]):
        done = project.hardgate(*words, "--language", "zh")
        assert (done.code, done.stdout[:3]) == (0, "用法：")
        assert not re.search("options|positional|the ", done.stdout)


def test_each_argument_has_its_help_and_no_help_is_spare():
    used = set()
    for name in COMMANDS:
        parser = CommandParser(name)
        used |= {action.help for action in parser.described()} | {parser.description}
        assert parser.format_help()
    sections = tuple(f"help.{name}." for name in (*COMMANDS, "shared"))
    assert used == {text for key, text in whole_catalogue("en").items() if key.startswith(sections)}


def test_a_target_sees_neither_the_flag_nor_the_variable(quick):
    target = {"command": ["sh", "-c", "echo ${HARDGATE_LANGUAGE-unset}"]}
    quick.suite(target=target, cases=[{"id": "a", "expected": "unset"}])
    assert quick.hardgate("run", "--language", "zh", env=CHINESE).code == 0


def test_init_speaks_chinese_and_writes_the_same_files(tmp_path):
    written = {}
    for language in ("en", "zh"):
        root = tmp_path / language
        root.mkdir()
        done = QuickProject(root).hardgate("init", "--language", language)
        assert is_chinese(done.stdout) == (language == "zh")
        files = (path for path in root.rglob("*") if path.is_file())
        written[language] = {path.relative_to(root): path.read_bytes() for path in files}
    assert written["en"] == written["zh"]


def test_review_reads_the_same_answers_in_chinese(project):
    cases = [{"id": "a", "checks": [{"manual": "It is polite."}]}]
    project.write("a.eval.yml", {"target": {"command": ["echo", "hello"]}, "cases": cases})
    assert project.hardgate("run").code == 1
    assert "[p] 通过" in project.hardgate("review", "-i", stdin="p\n\n", env=CHINESE).stderr
    assert project.hardgate("run").code == 0


def test_a_blocked_change_is_explained_without_english(quick):
    """The user's own text is all Chinese here, so any English sentence would be ours."""
    cases = [
        {"id": "退款", "say": "可以", "expected": "可以", "gate": True},
        {"id": "崩溃", "say": "崩溃", "checks": [{"contains": "崩溃"}]},
        {"id": "删除", "say": "再见", "expected": "再见"},
        {"id": "人工", "say": "您好", "checks": [{"manual": "礼貌"}]},
        {"id": "已知", "say": "错", "expected": "对", "known_miss": "还没修好"},
        {"id": "跳过", "say": "", "expected": "对", "skip": True},
    ]
    suite = {"target": {"command": ["sh", "工具", "{{ say }}"]}, "never_print": ["机密"]}
    quick.write("工具", "echo $1")
    quick.write("客服.eval.yml", suite | {"cases": cases, "thresholds": {"pass_rate": 0.9}})
    quick.commit("开始")
    quick.write("工具", "[ $1 = 崩溃 ] && kill -9 $$; echo 不行 机密")
    del cases[2]
    quick.write("客服.eval.yml", suite | {"cases": cases, "thresholds": {"pass_rate": 0.8}})

    done = quick.hardgate("check", "--out", "结果", "--language", "zh")
    report = json.loads((quick.root / "结果/report.json").read_bytes())
    assert {"regression_detected", "suite_weakened", "threshold_breached"} <= {
        reason["code"] for reason in report["reasons"]
    }
    said = [reason[key] for reason in report["reasons"] for key in ("message", "next")]
    assert all(is_chinese(text) for text in said)
    shown = [done.stdout, done.stderr, (quick.root / "结果/report.md").read_text("utf-8"), *said]
    prose = re.sub(r"`[^`\n]*`|<[^>]*>|hardgate \w+|output manual", "", "\n".join(shown))
    assert re.findall(r"\b[A-Za-z]{2,} [a-z]{2,}\b(?!_)", prose) == []


def test_a_remedy_quotes_the_keys_description_only_in_its_own_language(quick):
    quick.suite(trials="many", cases=[{"say": "a", "expected": "a"}])
    [english], [chinese] = quick.run().errors, quick.run(env=CHINESE).errors
    assert "How many times to run each case" in english["remedy"]
    assert not re.search("[a-z]", chinese["remedy"])
