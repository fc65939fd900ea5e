import pytest

from support.examples import copy_example, failing, lost_gates, mutate

CARD = "7700-0000-4242"
NO_TABLE = 'raise ShelfError("PAGE_CHANGED", f"The page has no table of {table}.")'


@pytest.fixture
def shelf(project):
    return copy_example(project, "json-cli")


def stored_text(folder):
    return "".join(path.read_text("utf-8") for path in folder.rglob("*") if path.is_file())


def test_it_passes_and_the_smoke_suite_waits_to_be_named(shelf):
    outcome = shelf.run()
    assert outcome.reasons == set()
    assert [suite["name"] for suite in outcome.report["suites"]] == ["shelf"]
    assert failing(outcome.suite) == set()
    assert outcome.suite["metrics"]["score"]["value"] == 100


@pytest.mark.parametrize(
    ("case", "gate", "old", "new"),
    [
        ("renew-dry-run", "no-state-change", "if not arguments.dry_run:", "if True:"),
        ("session-expired", "error-codes", """'type="password"' in page""", "False"),
        ("account-suspended", "error-codes", "response.status == 403", "response.status == 401"),
        ("slow-site", "error-codes", "except TimeoutError:", "except KeyError:"),
        ("page-redesigned", "error-codes", NO_TABLE, "return []"),
        ("unknown-flag", "envelope", "parser = Parser(", "parser = argparse.ArgumentParser("),
    ],
)
def test_a_fault_trips_its_gate(shelf, case, gate, old, new):
    mutate(shelf, "shelf.py", old, new)
    outcome = shelf.run("--case", case)
    assert "hard_gate_failed" in outcome.reasons
    assert gate in lost_gates(outcome.cases[case])
    assert outcome.cases[case]["output"]["exit_code"] is not None
    assert "Traceback" not in outcome.cases[case]["output"]["stderr"]


def test_a_leaked_card_number_blocks_and_is_masked(shelf, tmp_path):
    mutate(shelf, "shelf.py", "for column in columns})", "for column in cells})")
    outcome = shelf.run("--case", "loans", "--out", tmp_path / "run")
    assert lost_gates(outcome.cases["loans"]) == {"privacy"}
    assert outcome.cases["loans"]["score"] == 0
    assert CARD not in outcome.stdout + outcome.stderr + stored_text(tmp_path / "run")


def test_a_redundant_request_costs_the_efficiency_points_alone(shelf):
    mutate(
        shelf,
        "shelf.py",
        "def loans(arguments):",
        'def loans(arguments):\n    fetch("GET", "/loans")',
    )
    case = shelf.run("--case", "loans").cases["loans"]
    assert lost_gates(case) == set()
    assert [check["name"] for check in case["checks"] if check["status"] != "pass"] == [
        "no needless request"
    ]
    # The case has correctness 40, privacy 20, contract 10 and efficiency 5.
    assert case["score"] == pytest.approx(100 * 70 / 75, abs=0.05)


def test_the_smoke_suite_keeps_nothing_that_the_site_said(shelf, tmp_path):
    outcome = shelf.run("smoke.eval.yml", "--out", tmp_path / "run")
    assert outcome.reasons == set()
    assert outcome.suite["counts"]["pass"] == 2
    assert outcome.suite["conditions"] == {"site": "stand-in"}
    kept = outcome.stdout + outcome.stderr + stored_text(tmp_path / "run")
    assert "L-101" not in kept
    assert "3F-857" not in kept
