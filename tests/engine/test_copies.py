import pytest

LISTING = {"command": ["sh", "-c", "find . -type f | sort"], "cwd": "{{ tmp }}"}
ANY = {"id": "a", "checks": [{"contains": "."}]}


def copied(outcome):
    return [line.removeprefix("./") for line in outcome.cases["a"]["output"]["stdout"].split()]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("cases.json", '[{"id": "a", "expected": "x"}]'),
        ("cases.csv", "id,expected\na,x\n"),
        ("cases.yml", "- {id: a, expected: x}\n"),
    ],
)
def test_suites_and_case_files_stay_behind(quick, name, rows):
    quick.write("skill/SKILL.md", "words")
    quick.write(f"skill/{name}", rows)
    (quick.root / "skill/link").symlink_to(name)
    quick.write("skill/other.eval.yml", {"on_demand": True, "target": LISTING, "cases": [ANY]})
    quick.suite(target=LISTING | {"copy": [".", f"skill/{name}"]}, cases="skill/cases.*")
    quick.commit()
    quick.run()
    assert copied(quick.run()) == ["skill/SKILL.md"]


def test_what_only_checks_read_stays_behind(quick):
    for name in ("answer.txt", "golden/a.txt", "hidden.sh", "input.txt", "shared.txt", "page.md"):
        quick.write(f"work/{name}", "true")
    quick.write("work/schema.json", "{}")
    checks = [
        {"not_equals": "{{ read('work/answer.txt') }}{{ read('work/shared.txt') }}"},
        {"not_equals": "{{ fixture('work/golden') }}{{ read('work/input.txt') }}"},
        {"schema": "work/schema.json"},
    ]
    given = {"copy": ["work/**", "work/shared.txt"], "env": {"IN": "{{ fixture(file) }}"}}
    case = {"id": "a", "file": "work/input.txt", "checks": checks}
    verify = {"command": ["sh", "work/hidden.sh"]}
    quick.suite(target=LISTING | given, cases=[case], verify=verify)
    assert copied(quick.run()) == ["work/input.txt", "work/page.md", "work/shared.txt"]
    quick.suite(target=LISTING | {"copy": ["work/golden"]}, cases=[case])
    assert "only checks read" in quick.run().errors[0]["message"]


def test_the_baseline_gets_neither_sides_case_file(quick):
    quick.write("skill/SKILL.md", "words")
    quick.write("skill/old.json", '[{"id": "a", "expected": "./skill/SKILL.md"}]')
    target = LISTING | {"copy": ["skill"]}
    quick.suite(target=target, cases="skill/old.json")
    quick.commit()
    quick.git("mv", "skill/old.json", "skill/new.json")
    quick.suite(target=target, cases="skill/new.json")
    outcome = quick.check()
    assert (outcome.code, outcome.cases["a"]["change"]) == (0, "same")
