"""Files and tests that a team already has, gated through the command line."""

import gzip
import sys

import openpyxl

TESTS = """
    import pytest
    from shop import mask, total

    @pytest.mark.parametrize("n", range(3))
    def test_total(n):
        assert total([n, 1]) == n + 1

    def test_card_is_masked():
        assert "4111" not in mask("4111 1234")
"""
SHOP = "total = sum\nmask = lambda card: card[-4:]\n"
MASKED = "test_shop::test_card_is_masked"


def test_a_pytest_suite_gains_a_hard_gate_and_the_ratchet(project):
    command = [sys.executable, "-B", "-m", "pytest", "--junitxml=junit.xml"]
    suite = {
        "target": {
            "recorded": {"command": command, "file": "junit.xml"},
            "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        },
        "thresholds": {"pass_rate": 0.5},
        "overrides": {MASKED: {"gate": "privacy"}},
    }
    project.write("shop.eval.yml", suite)
    project.write(".gitignore", "junit.xml\n")
    project.write("test_shop.py", TESTS)
    project.write("shop.py", SHOP)
    project.commit()

    project.write("shop.py", SHOP.replace("card[-4:]", "card"))
    leaking = project.check()
    assert leaking.reasons == {"regression_detected"}
    assert leaking.suite["metrics"]["pass_rate"]["value"] == 0.75
    assert "4111" in leaking.cases[MASKED]["output"]["stderr"]

    project.write(
        "test_shop.py", TESTS.replace("def test_card", "@pytest.mark.skip\n    def test_card")
    )
    assert project.check().reasons == {"needs_review"}

    project.write("shop.py", SHOP)
    project.write("test_shop.py", TESTS.replace("range(3)", "range(2)"))
    (reason,) = project.check().report["reasons"]
    assert (reason["code"], reason["case"]) == ("suite_weakened", "test_shop::test_total[2]")


def test_every_format_of_case_file_gives_the_same_result(project):
    table = [["ID", "word", "Answer"], ["1.10", "010", "010"], ["中", "你好", "再见"]]
    rows = [f'{{"id": "{a}", "word": "{b}", "Answer": "{c}"}}' for a, b, c in table[1:]]
    files = {
        "a.csv": "\r\n".join(map(";".join, [["用例"], *table])).encode("utf-8-sig"),
        "a.tsv": "\n".join(map("\t".join, table)).encode("utf-16"),
        "a.jsonl.gz": gzip.compress("\n".join(rows).encode()),
        "a.json": f"[{', '.join(rows)}]",
        "a.yml": "".join(f"- {{id: {a}, word: {b}, Answer: {c}}}\n" for a, b, c in table[1:]),
        "a.md": "".join(f"## {a}\n- word: {b}\n- Answer: {c}\n" for a, b, c in table[1:]),
        "a.xlsx": b"",
    }
    for name, content in files.items():
        project.write(name, content)
        suite = {
            "name": name,
            "target": {"command": ["echo", "{{ word }}"]},
            "cases": [{"file": name, "fields": {"expected": "Answer"}}],
        }
        project.write(f"{name}.eval.yml", suite)
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(project.root / "a.xlsx")
    report = project.run(env={"LC_ALL": "C", "PYTHONUTF8": "0"}).report
    assert {
        suite["name"]: {case["id"]: case["status"] for case in suite["cases"]}
        for suite in report["suites"]
    } == {name: {"1.10": "pass", "中": "fail"} for name in files}


def test_recorded_rows_are_cases_and_trials(project):
    project.write("out.csv", "id,output\na,yes\na,no\nb,yes\n")
    target = {"recorded": {"file": "out.csv"}}
    checks = [{"not_contains": "no"}]
    project.write("found.eval.yml", {"target": target, "checks": checks})
    project.write(
        "named.eval.yml", {"target": target, "checks": checks, "cases": [{"id": "b"}, {"id": "c"}]}
    )
    assert [
        {case["id"]: case["status"] for case in suite["cases"]}
        for suite in project.run().report["suites"]
    ] == [{"a": "fail", "b": "pass"}, {"b": "pass", "c": "fail"}]


def test_a_failed_command_is_quoted_without_its_secrets(project):
    project.write("out.jsonl", '{"id": "a", "output": "stale"}')
    recorded = {"file": "out.jsonl", "command": ["sh", "-c", 'echo "denied: $SHOP_TOKEN"']}
    target = {"recorded": recorded, "pass_env": ["SHOP_TOKEN"]}
    project.write("a.eval.yml", {"target": target, "cases": [{"id": "a", "expected": "stale"}]})
    outcome = project.run(env={"SHOP_TOKEN": "made-up-value-1234"})
    assert outcome.code != 0
    assert "denied" in outcome.stdout
    assert "made-up-value-1234" not in outcome.stdout + outcome.stderr
