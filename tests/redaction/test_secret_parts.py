"""No cut of a program's text leaves a piece of a secret unmasked."""

import json

import pytest

PEM = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----"
PRINT = 'printf "%s\\n" "$KEYS"'
CRASH = ["sh", "-c", f"{PRINT} >&2; exit 1"]
ECHO = {"command": ["echo", "hi"]}
CUTS = {
    "crash": {"target": {"command": CRASH}},
    "crlf": {"target": {"command": ["sh", "-c", f"{PRINT} | sed 's/$/\\r/' >&2; exit 1"]}},
    "indented": {"target": {"command": ["sh", "-c", f"{PRINT} | sed 's/^/  /' >&2; exit 1"]}},
    "json": {
        "target": {
            "command": ["python", "-c", "import os, json; exit(json.dumps(os.getenv('KEYS')))"]
        }
    },
    "last_line": {
        "target": {"command": ["sh", "-c", PRINT]},
        "checks": [{"at": "last_line", "equals": "x"}],
    },
    "verify": {"verify": {"command": CRASH}},
    "script": {"checks": [{"script": CRASH}]},
    "judge": {"judge": {"command": CRASH}, "checks": [{"rubric": "Is it?"}]},
    "setup": {"target": ECHO | {"setup": [CRASH]}},
    "service": {"services": {"db": {"command": CRASH}}},
    "recorded": {"target": {"recorded": {"command": CRASH, "file": "out.jsonl"}}},
}


def shown_and_stored(quick, secret, **keys):
    keys["target"] = keys.get("target", ECHO) | {"pass_env": ["KEYS"]}
    quick.suite(**{"cases": [{"id": "a", "expected": "hi"}]} | keys)
    done = quick.run(env={"KEYS": secret})
    return done.stdout + done.stderr + quick.stored_text()


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize(
    "secret",
    ["north-qq-1234\nsouth-qq-5678", "north-qq-1234\r\nsouth-qq-5678\r\n", "1qq\n2qq\n" * 20],
    ids=["lines", "crlf", "short-lines"],
)
def test_no_line_of_a_secret_survives_a_cut(quick, cut, secret):
    text = shown_and_stored(quick, secret, **CUTS[cut])
    assert "***" in text
    assert "qq" not in text.replace(str(quick.root), "")


@pytest.mark.parametrize(
    "keys",
    [
        {"target": {"command": ["sh", "-c", f"{PRINT} | sed -n 3p"]}},
        {"target": {"command": ["sh", "-c", PRINT], "max_output": 55}},
        {"verify": {"command": ["sh", "-c", f"{PRINT} | head -c 55; sleep 9"], "timeout": 0.3}},
    ],
    ids=["one-line", "overflow", "verify-timeout"],
)
def test_a_key_that_is_printed_in_part_is_masked(quick, keys):
    text = shown_and_stored(quick, PEM, **keys)
    assert "***" in text
    assert [part for part in ("MIIEvQ", "hkiG9w") if part in text] == []


def test_a_secret_that_a_message_clips_is_masked(quick):
    quick.write("out.json", json.dumps(["sk-" + "qq7" * 40]))
    text = shown_and_stored(quick, "sk-" + "qq7" * 40, target={"recorded": {"file": "out.json"}})
    assert "***" in text
    assert "qq7" not in text


def test_the_last_line_of_a_pattern_that_spans_lines_is_masked(quick):
    command = ["sh", "-c", "printf 'Password:\\nhunter2\\n' >&2; exit 1"]
    text = shown_and_stored(
        quick, "", target={"command": command}, never_print=[{"matches": r"Password:\n\w+"}]
    )
    assert "exited with code 1: ***" in text


@pytest.mark.parametrize("secret", [PEM, '{\n  "credentials": {\n    "key": "abc123xyz"\n  }\n}'])
def test_the_frame_of_a_secret_neither_masks_nor_fails_other_text(quick, secret):
    say = '{\n  "credentials": {\n  }\n}\n-----BEGIN PRIVATE KEY-----\n-----END PRIVATE KEY-----'
    target = {"command": ["printf", "%s", "{{ say }}"], "pass_env": ["KEYS"]}
    quick.suite(
        target=target, never_print=[secret], cases=[{"id": "a", "say": say, "expected": say}]
    )
    done = quick.run(env={"KEYS": secret})
    assert (done.code, done.cases["a"]["output"]["stdout"]) == (0, say)


def test_never_print_fails_on_the_whole_value_with_any_line_ending(quick):
    says = {"crlf": PEM.replace("\n", "\r\n"), "one-line": "MIIEvQIBADANBgkq"}
    cases = [{"id": name, "say": say} for name, say in says.items()]
    quick.suite(never_print=[PEM], checks=[{"length": {"min": 1}}], cases=cases)
    assert quick.run().statuses == {"crlf": "fail", "one-line": "pass"}
    assert "MIIEvQ" not in quick.stored_text()


@pytest.mark.parametrize(
    ("secret", "printed"),
    [
        (json.dumps({"private_key": PEM}, indent=1), repr({"private_key": PEM})),
        (PEM.replace("\n", "\\n"), PEM),
        ("export DB='MIIEvQIBADANBgkq'\nHOST=db", "cannot log in with MIIEvQIBADANBgkq"),
        ("admin\nMIIEvQ2", "log: admin\nlog: MIIEvQ2"),
        ("first\n[MIIEvQ12345678]", "[MIIEvQ12345678]"),
    ],
    ids=["json", "escaped", "dotenv", "short", "brackets"],
)
def test_a_value_inside_a_secret_is_masked(quick, secret, printed):
    quick.write("printed", printed)
    text = shown_and_stored(quick, secret, target={"command": ["cat", "printed"]})
    assert "***" in text
    assert "MIIEvQ" not in text


@pytest.mark.parametrize(
    "keys",
    [
        {"explain": "differences", "checks": [{"contains": "team"}]},
        {
            "judge": {"command": ["sh", "-c", "grep -q billing-team && echo no || echo yes"]},
            "checks": [{"rubric": "Is it the right team?"}],
        },
    ],
    ids=["difference", "judge"],
)
def test_masking_a_line_changes_no_verdict(quick, keys):
    target = {"command": ["cat", "answer"], "pass_env": ["TEAMS"]}
    quick.suite(target=target, cases=[{"id": "fraud-team"}], **keys)
    quick.write("answer", "fraud-team")
    quick.commit()
    quick.write("answer", "billing-team")
    done = quick.check(env={"TEAMS": "fraud-team\nbilling-team"})
    assert (done.code, done.cases["fraud-team"]["output"]["stdout"]) == (1, "***")
