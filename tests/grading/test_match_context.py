"""A check that forbids text shows where it found some."""

import json

import pytest

PADDING = "Straße und Füllung.\n" * 500
LONG = f"{PADDING}left of Forbidden Word right of it\n{PADDING}"


def failure(quick, say, case, **keys):
    quick.suite(cases=[{"id": "a", "say": say, **case}], **keys)
    done = quick.run()
    assert done.statuses == {"a": "fail"}
    return " ".join(reason["message"] for reason in done.report["reasons"])


@pytest.mark.parametrize(
    "case",
    [
        {"checks": [{"not_contains": "Forbidden Word"}]},
        {"checks": [{"not_contains": "FORBIDDEN", "ignore_case": True}]},
        {"checks": [{"not_contains_any": ["absent", "Forbidden"]}]},
        {"checks": [{"not_matches": r"Forb\w+ W"}]},
        {"checks": [{"all_of": [{"contains": "und"}, {"not_contains": "Word"}]}]},
        {"forbidden_claims": ["ｆorbidden  word"]},
    ],
)
def test_a_match_far_into_the_output_is_shown(quick, case):
    message = failure(quick, LONG, case)
    assert "left of Forbidden Word right of it" in message
    assert len(message) < 600
    assert "left of Forbidden Word" in " ".join(quick.hardgate("run").stdout.split())


@pytest.mark.parametrize(
    ("check", "shown"),
    [({"not_contains": "cat"}, 'the item "cat"'), ({"not_matches": "^c.t$"}, 'found in "cat"')],
)
def test_the_item_of_a_long_list_is_shown(quick, check, shown):
    say = json.dumps(["catalog"] * 500 + ["cat"])
    assert shown in failure(quick, say, {"checks": [{"at": "$", **check}]})


def test_a_short_output_is_shown_once(quick):
    assert failure(quick, "a TODO here", {"checks": [{"not_contains": "TODO"}]}).count("here") == 1


def test_a_claim_in_a_short_escaped_output_is_shown(quick):
    assert "我们保证退款" in failure(
        quick, json.dumps("我们保证退款"), {"forbidden_claims": ["保证"]}
    )


def test_a_secret_at_the_edge_of_the_context_is_masked(quick):
    say = f"{PADDING}token={'qq7' * 30} TODO token={'qq7' * 30}\n{PADDING}"
    case = {"checks": [{"not_contains": "TODO"}]}
    failure(quick, say, case, never_print=[{"matches": r"token=\w{90}"}])
    assert "*** TODO ***" in quick.run().cases["a"]["checks"][0]["message"]
    assert "qq7" not in quick.stored_text()


def test_no_context_is_kept_under_store_status(quick):
    message = failure(quick, LONG, {"checks": [{"not_contains": "Word"}]}, store="status")
    assert "left of" not in message + quick.stored_text()
