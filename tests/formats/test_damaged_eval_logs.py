"""Seeded fuzzing of real logs: whatever a field holds, the log gives samples or a refusal."""

import copy
import json
import random

import pytest

from hardgate.formats.eval_logs.inspect_ai import zipfile
from hardgate.formats.eval_logs.project import Project
from hardgate.formats.registry import reader_of
from hardgate.formats.source import Source
from hardgate.model.errors import InputError
from support.eval_logs import json_lines
from support.project import REPOSITORY

EXAMPLE = REPOSITORY / "fixtures/other-tools"
ODD = [None, True, -1, 10**400, float("nan"), "", "\0", "x" * 300, [], [None], [[]], {}, {"a": 1}]
ROUNDS = 300
(ARCHIVE,) = EXAMPLE.glob("inspect/logs/*.eval")


def real_log(tool):
    if tool == "promptfoo":
        log = json.loads((EXAMPLE / "promptfoo/results.json").read_bytes())
        log["results"] |= {"results": log["results"]["results"][:1]}
        log["results"]["stats"] = {"successes": 1, "failures": 0}
        return log
    if tool == "lm-eval":
        (path,) = EXAMPLE.glob("lm-eval/logs/*/samples_*")
        return json.loads(path.read_bytes().splitlines()[0])
    with zipfile.ZipFile(ARCHIVE) as archive:
        header, sample = (
            json.loads(archive.read(n)) for n in ("header.json", "samples/3_epoch_1.json")
        )
    header["results"]["total_samples"] = 1
    return header | {"samples": [sample | {"events": [], "events_data": None}]}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def is_read(tool, path, content):
    path.write_bytes(content)
    source = Source(path, "f")
    try:
        return bool(list(reader_of(source, tool)(source, Project(path.parent, [path.parent]))))
    except InputError as error:
        assert all(found.place.file == "f" and found.remedy for found in error.diagnostics)
        return False


@pytest.mark.parametrize("tool", ["promptfoo", "inspect", "lm-eval"])
def test_any_value_in_any_field(tool, tmp_path):
    chance, whole, outcomes = random.Random(tool), real_log(tool), set()
    for _ in range(ROUNDS):
        log = copy.deepcopy(whole)
        holder, key = chance.choice(list(places(log)))
        holder[key] = chance.choice(ODD)
        outcomes.add(is_read(tool, tmp_path / "f", json_lines([log])))
    assert outcomes == {True, False}


def test_any_damage_to_an_archive(tmp_path):
    chance, outcomes = random.Random(0), set()
    for _ in range(ROUNDS // 2):
        content = bytearray(ARCHIVE.read_bytes())
        content[chance.choice([chance.randrange(len(content)), -chance.randrange(900)])] ^= (
            1 << chance.randrange(8)
        )
        outcomes.add(is_read("inspect", tmp_path / "f", content))
    assert outcomes == {True, False}
