"""What `redact` does to each type, and to every field of the stored model."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import pytest
from msgspec import Struct, field
from msgspec.structs import replace

from hardgate.messages import Figure, Keyword, Message, Name, sentences, verbatim
from hardgate.model import codec
from hardgate.model.changes import Edit
from hardgate.model.disclosure import Id, Own
from hardgate.model.errors import Diagnostic, Location
from hardgate.model.observation import Observation, Turn
from hardgate.model.report import Report, SuiteReport
from hardgate.model.result import CaseReport, CheckResult, Result
from hardgate.model.suite import Secret
from hardgate.model.values import Json
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact

SECRET = "hunter2"
EVERYTHING = Masker([Secret(r"[\w.]+", is_pattern=True)])
OURS = {
    "Report": "id started_at version platform vary",
    "Fingerprint": "environment vars",
    "Revision": "commit committed_at not_before parent",
    "Origin": "event head_commit run_id",
    "Selection": "split regraded failed_in",
    "SuiteReport": "version kind target counts headline metrics dimensions changes carried",
    "SkillReport": "layers",
    "SuiteBaseline": "reused_run version",
    "Group": "counts metrics",
    "Metric": "shown",
    "Policy": "vary",
    "Threshold": "metric",
    "Edit": "kind metric digest equivalents likeness hidden_failures",
    "Item": "digest equivalents failures",
    "CaseReport": "digest call_digest carried_from",
    "Result": "dimensions values output_digest crash ran_on",
    "CheckResult": "predicate review dimension key",
    "Ranked": "name",
    "Classified": "predicted",
    "ClassReport": "asked",
    "Definition": "inputs model prompt label",
    "Criterion": "key readers",
    "Score": "key",
    "Artifact": "path digest",
}
"""The fields whose text is never masked. A field belongs here only if no secret can reach it."""
WITHHELD_BY_STATUS = {
    "Report": "vars",
    "CaseReport": "query digest call_digest",
    "Result": "message input output output_digest",
    "Attempt": "input output",
    "CheckResult": "extract predicate expected actual missing message score review",
    "Ranked": "returned relevant",
    "Criterion": "value",
}
WITHHELD_BY_RESULTS = {
    "Report": "fingerprint",
    "Reason": "rerun item",
    "Edit": "digest equivalents likeness hidden_failures unless_text",
    "ChangeRecord": "items void_items",
    "SuiteReport": "target judge",
    "SuiteBaseline": "judge cases lacks tried helpers",
    "CaseReport": "note definition",
    "Result": "lists ranked classified values durations trials repairs crash",
    "CheckResult": "at key",
}


def masking(*secrets, **more):
    return Redaction(Masker(map(Secret, secrets)), **more)


def is_record(kind):
    return isinstance(kind, type) and (issubclass(kind, Struct) or dataclasses.is_dataclass(kind))


def filled(hint, choice=0, within=()):
    """A value with every field set: each text is the secret, each `Literal` its nth choice."""
    origin, parts = get_origin(hint), get_args(hint)
    if is_record(hint):
        if hint in within:
            return Observation() if within[-1] is Turn else None
        hints = get_type_hints(hint).items()
        return hint(**{name: filled(each, choice, (*within, hint)) for name, each in hints})
    if origin is Literal:
        return parts[choice % len(parts)]
    if origin is tuple:
        return tuple(filled(part, choice, within) for part in parts if part is not Ellipsis)
    if origin is Mapping:
        return {SECRET: filled(parts[1], choice, within)}
    if origin is not None:
        return filled(parts[0], choice, within)
    message = Message("common.did_you_mean", name=Keyword("run"))
    return {str: SECRET, Any: SECRET, Message: message, int: 7, float: 0.5, bool: True}[hint]


def fields_in(before, after):
    """Each field of each record that both hold: its name, and what it holds of its own in each."""
    for name in get_type_hints(type(before)):
        old, new = getattr(before, name), getattr(after, name)
        yield f"{type(before).__name__}.{name}", own_part(old), own_part(new)
        for pair in zip(records_in(old), records_in(new), strict=False):
            yield from fields_in(*pair)


def records_in(value):
    items = value.values() if isinstance(value, dict) else value
    items = items if isinstance(value, dict | tuple) else [value]
    return (item for item in items if is_record(type(item)))


def own_part(value):
    if isinstance(value, dict | tuple) and any(records_in(value)):
        return list(value) if isinstance(value, dict) else len(value)
    return is_record(type(value)) or value


def model_fields(redaction, choice=0):
    wholes = (filled(kind, choice) for kind in (Report, CaseReport))
    return [each for whole in wholes for each in fields_in(whole, redact(whole, redaction))]


def listed(*tables):
    pairs = itertools.chain.from_iterable(table.items() for table in tables)
    return {f"{kind}.{name}" for kind, names in pairs for name in names.split()}


@pytest.mark.parametrize("choice", range(10))
def test_no_pattern_touches_a_literal_or_a_figure(choice):
    for name, old, new in model_fields(Redaction(EVERYTHING), choice):
        assert SECRET in repr(old) or repr(old) == repr(new), name
    for kind in (Report, CaseReport):
        masked = redact(filled(kind, choice), Redaction(EVERYTHING))
        assert codec.load(kind, codec.to_document(masked))


def test_every_text_is_masked_but_our_own_words_and_the_keys_of_settings():
    settings = {"Report": "vars", "SuiteReport": "conditions", "SuiteBaseline": "conditions"}
    fields = model_fields(masking(SECRET))
    assert {name for name, _, new in fields if SECRET in repr(new)} == listed(OURS, settings)
    assert all(SECRET not in new[SECRET] for name, _, new in fields if name in listed(settings))


def test_each_policy_withholds_exactly_its_fields():
    def withheld(keep):
        fields = model_fields(Redaction(keep=keep))
        return {name for name, old, new in fields if repr(old) != repr(new)}

    assert withheld("all") == set()
    assert withheld("status") == listed(WITHHELD_BY_STATUS)
    out_of_reach = ("Attempt.", "Ranked.", "Criterion.")
    both = listed(WITHHELD_BY_STATUS, WITHHELD_BY_RESULTS)
    assert withheld("results") == {name for name in both if not name.startswith(out_of_reach)}


class Later(Struct, frozen=True):
    text: str
    texts: tuple[str, ...]
    value: Json = None
    by_name: Mapping[str, int] = field(default_factory=dict)
    unrelated: Annotated[str | None, "no mark of ours"] = None
    commit: Own[str] = ""
    case: Id[str] = ""


@pytest.mark.parametrize("keep", ["status", "results"])
def test_a_new_field_without_a_mark_is_withheld(keep):
    later = Later("a", ("b",), 0, {"c": 1}, "d", "e", "f")
    assert redact(later, Redaction(keep=keep)) == Later("", (), None, {}, None, "e", "f")


@pytest.mark.parametrize(
    ("keep", "shown"),
    [("all", "a ***"), ("status", "(not stored)"), ("results", "(not published)")],
)
def test_a_message_goes_by_the_types_of_its_arguments(keep, shown):
    parts = [Name("my run"), Keyword("run"), Figure("42"), 42, sentences(verbatim("a run"))]
    redacted = redact(Message("common.names", names=parts), masking("run", "42", keep=keep))
    assert str(redacted) == f"my ***, run, 42, 42, {shown}"
    assert isinstance(redacted.arguments["names"][0], Name)


def test_a_message_stored_as_text_alone_is_withheld_whole():
    assert str(redact(verbatim("It printed 4711."), Redaction(keep="results"))) == ""


def test_a_diagnostic_keeps_its_code_and_place():
    found = Diagnostic("bad_row", verbatim("bad row"), verbatim("Fix it."), Location("row.csv", 2))
    [masked] = redact((found,), masking("row"))
    assert (masked.code, str(masked.whole)) == ("bad_row", "row.csv:2: bad *** Fix it.")
    assert "bad" not in str(redact(found, Redaction(keep="status")).whole)


def test_a_long_value_is_masked_and_only_then_cut():
    long = "x" * 1996 + SECRET + "y" * 3000
    check = CheckResult(name="c", status="fail", expected=[long], actual=long)
    edit = Edit(suite="s", kind="field", message=verbatim(long), weakening=False)
    check, edit, reviewed, seen = redact(
        (check, edit, replace(check, review="abc"), Observation(stdout=long)),
        masking(SECRET),
    )
    assert check.actual == str(edit.message) == "x" * 1996 + "***…"
    assert len(check.expected) == 2000
    assert reviewed.actual == seen.stdout == long.replace(SECRET, "***")


def test_the_parts_of_a_secret_are_masked_only_in_what_is_shown():
    redaction, part = masking("first-line\nsecond-line"), "second-line"
    result = Result(status="fail", gates={part: False}, output=Observation(stdout=part))
    case = redact(CaseReport(suite="s", id=part, category=part, result=result), redaction)
    assert (case.id, case.category, *case.result.gates) == (part, part, part)
    assert (redaction.judged([part]), case.result.output.stdout) == ([part], "***")


def test_ids_stay_apart_however_many_are_masked_alike_and_however_often():
    redaction = Redaction(Masker([Secret(r"\d+", is_pattern=True)]))
    laters = tuple(Later("", (), case=f"case-{number}") for number in range(3000))
    masked = redact(laters, redaction)
    assert len({later.case for later in masked}) == len(laters)
    assert redact(masked, redaction) == masked


def test_results_only_keeps_the_names_of_vars_and_of_the_judge():
    judge = {"provider": "openai", "name": "gpt", "prompt": "Be kind."}
    suites = (SuiteReport(name="s", judge=judge),)
    report = Report(verdict="pass", id="1", vars={"customer": "Ann"}, suites=suites)
    public = redact(report, Redaction(keep="results"))
    assert (public.vars, public.suites[0].judge) == ({"customer": "…"}, judge | {"prompt": "…"})
