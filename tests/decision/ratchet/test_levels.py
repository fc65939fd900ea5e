"""What each level blocks, and how edits become items."""

import pytest


def case(name, **keys):
    return {"id": name, "say": name, "checks": [{"length": 1}], **keys}


def weakenings(done):
    return [edit for edit in done.report["edits"] if edit["weakening"]]


A, B = case("a"), case("b")


@pytest.mark.parametrize(
    ("cases", "loses"),
    [
        ([A, B | {"say": "c"}, case("g", gate=True)], None),
        ([A, case("c"), case("g", gate=True)], None),
        ([A, case("g", gate=True)], "cases"),
        ([A, B | {"skip": True}, case("g", gate=True)], "cases"),
        ([A, B, case("g", gate=True, say="h")], "gate"),
        ([A, B, case("c")], "gate"),
    ],
    ids=["edited", "replaced", "removed", "skipped", "gate edited", "gate replaced"],
)
def test_balanced_lists_an_edit_that_hides_and_loses_nothing(quick, on_branch, cases, loses):
    quick.suite(ratchet="balanced", cases=[A, B, case("g", gate=True)])
    on_branch()
    quick.suite(ratchet="balanced", cases=cases)
    done = quick.check()
    [edit] = weakenings(done)
    assert (done.code, edit["loses"], edit["hides_failure"]) == (bool(loses), loses, False)


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [("strict", "warn", 1), ("balanced", "warn", 1), ("warn", "strict", 0)],
)
def test_the_baselines_level_rules_a_change(quick, on_branch, before, after, code):
    quick.suite(ratchet=before, cases=[A, B])
    on_branch()
    quick.suite(ratchet=after, cases=[A, B] if code else [A])
    done = quick.hardgate("check")
    assert done.code == code
    assert ("lists it and does not block" in done.stdout) == (not code)


def test_an_edit_that_was_not_measured_blocks(quick, on_branch):
    quick.suite(ratchet="balanced", cases=[A, B | {"on_demand": True}])
    on_branch()
    quick.suite(ratchet="balanced", cases=[A, B | {"on_demand": True, "say": "c"}])
    [reason] = quick.check().report["reasons"]
    assert reason["hides_failure"] is None


def test_a_tag_cannot_take_a_failure_out_of_a_filter(quick, on_branch):
    tagged = {"tags": ["t"]}
    quick.suite(ratchet="balanced", cases=[A | tagged, case("long") | tagged])
    on_branch()
    quick.suite(ratchet="balanced", cases=[A | tagged, case("long"), B | tagged])
    [reason] = quick.check("--tag", "t").report["reasons"]
    assert reason["hides_failure"]


@pytest.mark.parametrize(("say", "code"), [("e", 0), ("long", 1)])
def test_shards_decide_as_the_whole_run_does(quick, on_branch, say, code):
    def suite(first, word):
        cases = [case("a", say=first), B, case("c"), case("d", say=word)]
        quick.suite(ratchet="balanced", cases=cases)

    suite("a", say)
    on_branch()
    suite("x", "y")
    shards = [quick.check("--shard", f"{n}/2", "--out", f"../{n}").code for n in (1, 2)]
    assert (sum(shards), quick.hardgate("join", "../1", "../2").code) == (code, code)


def test_one_edit_is_one_item_and_a_record_covers_no_further_case(quick, on_branch):
    def suite(most, cases=range(5)):
        presets = {"p": {"checks": [{"length": {"max": most}}]}}
        rows = [{"id": n, "say": n, "use": "p"} if n in cases else tight(n) for n in range(6)]
        quick.suite(presets=presets, cases=rows)

    def tight(n):
        return {"id": n, "say": n, "checks": [{"length": {"max": 1}}]}

    suite(1)
    on_branch()
    suite(9)
    [reason] = quick.check().report["reasons"]
    assert "4 more cases" in reason["message"]
    quick.hardgate("accept", "--reason", "Intended.")
    assert quick.check().code == 0
    suite(9, range(6))
    assert quick.check().code == 1


@pytest.mark.parametrize("name", ["rows.json", "grade.sh"])
def test_a_record_covers_an_edit_and_not_the_whole_file(quick, on_branch, name):
    def write(*extra):
        rows = [*(n for n in extra if n < 5), *range(5, 9), *(n for n in extra if n > 9)]
        script = "".join(f": {n}\n" for n in rows) + """echo '{"pass": true}'\n"""
        quick.write(name, str(rows) if name == "rows.json" else script)

    quick.write("rows.json", "[]")
    quick.write("grade.sh", """echo '{"pass": true}'""")
    target = {"command": ["cat", "{{ fixture('rows.json') }}"]}
    quick.suite(target=target, cases=[{"id": "a", "checks": [{"script": ["sh", "grade.sh"]}]}])
    write()
    on_branch()
    write(1)
    record = quick.root / quick.hardgate("accept", "--json", "--reason", "One.").report["record"]
    accepted = record.read_bytes()
    record.unlink()
    write(10)
    on_branch()
    record.write_bytes(accepted)
    for rows, code in (((1, 10), 0), ((2, 10), 1), ((1,), 1)):
        write(*rows)
        assert quick.check("--base", "HEAD").code == code


def test_a_record_covers_only_the_failures_that_it_was_written_for(quick, on_branch):
    def state(broken, checks):
        quick.write("app.sh", f'[ "$1" = {broken} ] || echo ok')
        cases = [{"id": name, "say": name} for name in "ab"]
        quick.suite(target={"command": ["sh", "app.sh", "{{ say }}"]}, checks=checks, cases=cases)

    state("none", [{"contains": "ok"}])
    on_branch()
    state("a", [{"length": {"max": 9}}])
    quick.hardgate("accept", "--reason", "Intended.")
    assert quick.check().code == 0
    state("b", [{"length": {"max": 9}}])
    [reason] = quick.check().report["reasons"]
    assert "hides a different failure" in reason["lapsed"]


def test_a_record_stays_with_its_case_through_a_rename_and_beside_a_like_edit(quick, on_branch):
    loose = {"checks": [{"length": {"max": 9}}]}
    quick.suite(cases=[A, B])
    on_branch()
    quick.suite(cases=[A | loose, B])
    quick.hardgate("accept", "--reason", "Intended.")
    quick.suite(cases=[A | loose | {"id": "new"}, B | loose])
    assert [reason["case"] for reason in quick.check().report["reasons"]] == ["b"]
