"""A new kind of target is one module and one entry in the table. This file is that module."""

from typing import Annotated

import jsonschema
import pytest

from hardgate.model.keys import Count, Text, key
from hardgate.model.observation import Observation
from hardgate.model.spec import TargetSpec
from hardgate.model.suite import TargetKind
from hardgate.targets.base import SimpleTarget
from hardgate.targets.kinds import KINDS


class EchoSpec(TargetSpec, frozen=True, kw_only=True):
    echo: Annotated[Text, key("The text to say.")]
    times: Annotated[Count, key("How often to say it.")] = 1


class EchoTarget(SimpleTarget):
    def respond(self, call):
        return Observation(stdout=call.settings["echo"] * call.settings.get("times", 1))


KIND = TargetKind(name="echo", spec=EchoSpec, open=EchoTarget, request_key="echo")
TARGET = {"echo": "{{ say }}", "times": 2}
CASES = [
    {"id": "twice", "say": "ha", "expected": "haha"},
    {"id": "once", "say": "ha", "expected": "ha"},
]


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, KIND.name, KIND)


def test_a_kind_is_unknown_until_it_is_in_the_table(quick):
    quick.suite(target=TARGET, cases=CASES)
    assert {error["code"] for error in quick.run().errors} == {"unknown_key"}


def test_a_suite_of_the_new_kind_loads_and_runs(registered, quick):
    quick.suite(target=TARGET, cases=CASES)
    outcome = quick.run()
    assert (outcome.suite["kind"], outcome.statuses) == ("echo", {"twice": "pass", "once": "fail"})


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"echo": "a", "times": "often"}, "`target.times` must be a whole number"),
        ({"echo": "a", "timse": 2}, "Did you mean `times`"),
        ({"echo": "a", "stdin": "b"}, "`stdin`"),
        ({"command": ["true"], "times": 2}, "only echo targets"),
    ],
)
def test_its_keys_are_validated(registered, quick, target, words):
    quick.suite(target=target, cases=CASES)
    [error] = quick.run().errors
    assert words in error["message"]


def test_it_is_in_the_json_schema(registered, quick):
    schema = quick.hardgate("schema").report
    validator = jsonschema.Draft202012Validator(schema)
    assert schema["$defs"]["EchoSpec"]["properties"]["echo"]["description"] == "The text to say."
    assert validator.is_valid({"target": TARGET, "cases": CASES})
    assert not validator.is_valid({"target": {**TARGET, "times": "often"}, "cases": CASES})
