"""Under `store: status`, no error quotes a program."""

import pytest

ROW = "row-of-a-customer"
FAIL = ["sh", "fail.sh"]
ECHO = {"command": ["echo", "hi"]}
SERVES_ONCE = """
    import pathlib, socket, sys
    if pathlib.Path("served").exists():
        sys.exit(pathlib.Path("row").read_text())
    pathlib.Path("served").touch()
    socket.create_server(("127.0.0.1", int(sys.argv[1]))).accept()
"""
FAULTS = {
    "service": {"services": {"db": {"command": FAIL}}},
    "slow-service": {
        "services": {"db": {"command": ["sh", "-c", "cat row; sleep 9"], "timeout": 0.3}}
    },
    "restart": {
        "target": {"command": ["sleep", "0.3"], "jobs": 1},
        "services": {"db": {"command": ["python", "once.py", "{{ port }}"]}},
    },
    "setup": {"target": ECHO | {"setup": [FAIL]}},
    "recorded": {"target": {"recorded": {"command": FAIL, "file": "out.jsonl"}}},
    "recorded-file": {"target": {"recorded": {"file": "rows.json"}}},
    "target": {"target": {"command": FAIL}},
    "worker": {"target": {"worker": FAIL}},
    "verify": {"verify": {"command": FAIL}},
    "script": {"checks": [{"script": FAIL}]},
    "judge": {"judge": {"command": FAIL}, "checks": [{"rubric": "Is it?"}]},
}


@pytest.fixture
def quick(quick):
    quick.write("row", ROW)
    quick.write("rows.json", f'["{ROW}"]')
    quick.write("fail.sh", f"echo {ROW} >&2; exit 3")
    quick.write("once.py", SERVES_ONCE)
    return quick


def suite(quick, **keys):
    cases = [{"id": name, "expected": "hi"} for name in "ab"]
    quick.suite(**{"target": ECHO, "cases": cases} | keys)


@pytest.mark.parametrize("store", ["all", "status"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failing_program_is_quoted_only_where_all_is_stored(quick, fault, store):
    suite(quick, store=store, **FAULTS[fault])
    done = quick.run()
    assert done.code != 0
    assert (ROW in done.stdout + done.stderr + quick.stored_text()) == (store == "all")


@pytest.mark.parametrize("before", ["all", "status"])
@pytest.mark.parametrize("fault", ["setup", "recorded", "recorded-file", "target"])
def test_nor_is_the_baseline_quoted_even_by_the_change_that_turns_it_on(quick, fault, before):
    suite(quick, store=before, **FAULTS[fault])
    quick.commit()
    suite(quick, store="status", target={"command": ["cat", "row"]})
    done = quick.check()
    assert "not_comparable" in done.reasons or "The baseline crashed" in done.report["notes"][0]
    assert ROW not in done.stdout + done.stderr + quick.stored_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("headless.csv", f"{ROW},1\nother,2\n"),
        ("nested.json", f'{{"{ROW}": [{{"id": "a"}}], "n": 1}}'),
        ("twice.yml", f"- {{{ROW}: 1, {ROW}: 2}}"),
        ("other.xml", f"<{ROW}/>"),
    ],
)
def test_nor_are_the_keys_of_a_recorded_file_quoted(quick, name, text):
    quick.write(name, text)
    suite(quick, store="status", target={"recorded": {"file": name}})
    done = quick.run()
    assert done.code == 2
    assert ROW not in done.stdout + done.stderr
