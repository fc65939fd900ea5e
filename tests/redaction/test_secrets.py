import json
from collections import defaultdict

import pytest

from hardgate.model.values import digest

SECRET = "学号/2023000000"
ANY = [{"length": {"min": 0}}]


@pytest.mark.parametrize(
    "printed", [SECRET, json.dumps(SECRET), json.dumps(json.dumps(SECRET).replace("/", "\\/"))]
)
@pytest.mark.parametrize("stream", ["1", "2"])
def test_never_print_blocks_and_masks(quick, printed, stream):
    target = {"command": ["sh", "-c", f'printf %s "$1" >&{stream}', "-", "{{ say }}"]}
    cases = [{"id": f"of {SECRET}", "say": printed, "expected": SECRET}]
    quick.suite(target=target, never_print=[SECRET], cases=cases, thresholds={"pass_rate": 0})
    done, shown = quick.run(), quick.hardgate("run")
    assert done.reasons == {"hard_gate_failed"}
    assert "2023000000" not in done.stdout + shown.stdout + shown.stderr + quick.stored_text()


def test_a_number_or_a_key_is_masked_too(quick):
    cases = [{"say": '{"n": 2023000000, "token=abc": 1}', "checks": [{"at": "$", "equals": 1}]}]
    quick.suite(never_print=[2023000000, {"matches": r"token=\w+"}], cases=cases)
    [case] = quick.run().cases.values()
    assert case["checks"][0]["actual"] == "***"


def test_nothing_parsed_from_a_masked_output_gives_it_away(quick):
    cases = [
        {
            "id": "hunter2",
            "gate": True,
            "say": '{"token": "s3cr3t", "n": 2023000000}',
            "expected": {"token": "x"},
        }
    ]
    secrets = [{"matches": r'"token": "\w+"'}, 2023000000, "hunter2"]
    quick.suite(never_print=secrets, measures={"n": "$.n"}, cases=cases)
    assert "hard_gate_failed" in quick.run().reasons
    assert [s for s in ("s3cr3t", "2023000000", "hunter2") if s in quick.stored_text()] == []


def test_only_the_pass_list_is_inherited_and_its_secrets_are_masked(quick):
    env = {"API_KEY": 'sk-"quoted"-12345', "OTHER": "leak", "DEBUG": "1"}
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    target = {"command": ["python", "-c", script], "pass_env": ["API_*", "DEBUG"]}
    quick.suite(target=target, cases=[{"checks": [{"at": "$.API_KEY", "starts_with": "sk-"}]}])
    [case] = quick.run(env=env).cases.values()
    seen = json.loads(case["output"]["stdout"])
    assert (case["status"], seen["API_KEY"], seen["DEBUG"], "OTHER" in seen) == (
        "pass",
        "***",
        "1",
        False,
    )


def test_a_secret_across_the_cut_is_masked_and_the_gate_cannot_pass(quick):
    target = {
        "command": ["sh", "-c", 'printf "0123456789$API_KEY"'],
        "pass_env": ["API_KEY"],
        "max_output": 20,
    }
    quick.suite(
        target=target, never_print=["later"], cases=[{"expected": "x"}], thresholds={"pass_rate": 0}
    )
    assert quick.run(env={"API_KEY": "sk-abcdefghijklmnop"}).reasons == {"hard_gate_failed"}
    assert "sk-abc" not in quick.stored_text()


def test_an_entry_that_the_change_removes_stays_masked(quick):
    quick.suite(never_print=[SECRET], cases=[{"id": "a", "say": "x", "checks": ANY}])
    quick.commit()
    quick.suite(cases=[{"id": "a", "say": SECRET, "checks": ANY}])
    done = quick.check()
    quick.hardgate("accept", "--reason", f"Print {SECRET}")
    assert done.reasons == {"suite_weakened"}
    assert "2023000000" not in done.stdout + quick.stored_text()


def test_a_pattern_for_numbers_does_not_garble_the_report(quick):
    quick.suite(
        never_print=[{"matches": r"\d{2,}|fail"}],
        cases=[{"id": "a", "say": "fail 42", "checks": ANY}],
    )
    quick.run("--out", "run")
    assert "hard_gate_failed" in quick.hardgate("compare", "run", "run", "--json").reasons


def test_ids_whose_masked_forms_clash_get_the_same_ones_in_any_order_and_in_any_shard(quick):
    by_suffix = defaultdict(list)
    for name in (f"user-{number}" for number in range(1000, 2000)):
        by_suffix[digest(name)[:4]].append(name)
    one, other = next(names for names in by_suffix.values() if len(names) == 2)
    cases = [
        {"id": name, "say": word, "expected": word}
        for name, word in ((one, "one"), (other, "other"), ("user-7777", "apart"))
    ]

    def ids(*arguments):
        found = quick.run("-j", "1", *arguments).cases
        return {case["output"]["stdout"].strip(): name for name, case in found.items()}

    secrets = [{"matches": r"\d{4}"}]
    quick.suite(never_print=secrets, cases=cases)
    whole = ids()
    assert whole["apart"] == f"user-***-{digest('user-7777')[:4]}"
    assert len(set(whole.values())) == 3
    assert ids("--shard", "1/3") | ids("--shard", "2/3") | ids("--shard", "3/3") == whole
    quick.suite(never_print=secrets, cases=cases[::-1])
    assert ids() == whole
