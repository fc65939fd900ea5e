"""Writes docs/reference/keys.md from the tables that the program itself reads."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from hardgate.commands.main import COMMANDS
from hardgate.commands.parsing import CommandParser
from hardgate.decision import metrics
from hardgate.grading.checks import MODIFIERS
from hardgate.grading.predicates import PREDICATES
from hardgate.grading.subjects import SUBJECTS
from hardgate.model.keys import keys_of
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.targets.kinds import target_keys

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/keys.md"
INTRODUCTION = """\
# Keys, checks and commands

This page lists every suite key, check, metric and command-line option. [Writing suites](suites.md)
explains how they fit together, and [Terms](../concepts/terms.md) defines words such as hard gate,
ratchet and change record. `scripts/reference.py` generates this page.
"""
TARGET_KEYS = """\
## Target keys

These go under `target`. The keys from `command` to `recorded` choose the kind of target.
[Targets](targets.md) describes each kind and its nested keys."""
CASE_KEYS = """\
## Case keys

Any other key of a case is a field that [templates](suites.md#templates) can read."""
SUBJECTS_HEADING = """\
## Subjects

A subject is the value that a check reads. Name it with `at`, as in `{at: exit_code, equals: 0}`."""
PREDICATES_HEADING = """\
## Predicates

A predicate is the test that a check applies to its subject. A negated predicate still fails if the
subject is [missing or has the wrong type](suites.md#checks)."""
MODIFIERS_HEADING = """\
## Modifiers

A check can have these keys beside its predicate."""
METRICS_HEADING = """\
## Metrics

Use these names, or the names of your `measures`, in [`thresholds`](suites.md#thresholds) and
`metrics`. Replace `K` with a number. For a named ranking, add its name, as in `NAME.hit@5`."""
CLASS_METRICS_HEADING = """\
A suite with a `classification` also has the following metrics. The last three apply to one class,
so write them like `f1.LABEL` or give their threshold `per: label`."""
COMMANDS_HEADING = """\
## Commands

Every command accepts `--json`, `--language en|zh` and `--help`.
Several commands also share these options:"""
PATH_SUBJECTS = {
    "$...": "A JSONPath (RFC 9535) into the JSON output, such as `$.items[0].name`.",
    "file:PATH": "The text of a file in the trial's `tmp` directory.",
    "score:NAME": "A score in a recorded log from promptfoo, Inspect or lm-eval.",
}

Row = tuple[str, str]


def table(heading: str, rows: Iterable[Row]) -> str:
    lines = [f"| `{name}` | {meaning} |" for name, meaning in rows]
    return "\n".join(
        [heading, "", "| Name | Meaning |", "|---|---|", *lines, ""] if lines else [heading, ""]
    )


def keys(heading: str, described: dict) -> str:
    return table(heading, ((name, entry.description) for name, entry in described.items()))


def options(parser: CommandParser) -> list[Row]:
    rows = []
    for action in parser.described():
        if action.dest not in ("json", "language", "help"):
            value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
            meaning = action.help % {"default": action.default}
            rows.append((f"{', '.join(action.option_strings)} {value}".strip(), meaning))
    return rows


def commands() -> Iterable[str]:
    parsers = {name: CommandParser(name) for name in COMMANDS if name != "github"}
    rows = {name: options(parser) for name, parser in parsers.items()}
    uses = Counter(row for own in rows.values() for row in own)
    shared = [row for row, count in uses.items() if count > 2]
    yield table(COMMANDS_HEADING, shared)
    for name, parser in parsers.items():
        heading = f"### hardgate {name}\n\n{parser.description}"
        if flags := [f"`{row[0].split()[0].rstrip(',')}`" for row in rows[name] if row in shared]:
            heading += f"\n\n[Shared options](#commands): {', '.join(flags)}."
        yield table(heading, (row for row in rows[name] if row not in shared))


def page() -> str:
    kinds = zip(metrics.examples(), metrics.KINDS.values(), strict=True)
    subjects = {name: subject.meaning for name, subject in SUBJECTS.items()} | PATH_SUBJECTS
    sections = [
        INTRODUCTION,
        keys("## Suite keys", keys_of(SuiteSpec)),
        keys(TARGET_KEYS, target_keys()),
        keys(CASE_KEYS, keys_of(CaseSpec)),
        table(SUBJECTS_HEADING, subjects.items()),
        table(PREDICATES_HEADING, ((name, p.meaning) for name, p in PREDICATES.items())),
        keys(MODIFIERS_HEADING, MODIFIERS),
        table(METRICS_HEADING, ((name, kind.meaning().english) for name, kind in kinds)),
        table(
            CLASS_METRICS_HEADING,
            ((name, kind.meaning().english) for name, kind in metrics.CLASS_KINDS.items()),
        ),
        *commands(),
    ]
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
