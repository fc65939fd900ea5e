"""Each limit at its real value, in a process whose memory and processor time are capped."""

import gzip

import pytest

from hardgate.model import limits
from hardgate.model.errors import InputError, Location
from hardgate.templates.compiler import compile_value
from support.confined import capped

WIDE = "('x' * 1000000)"
TOO_LARGE = [
    "{{ 'x' * 10**10 }}",
    "{{ 10**10 * ('x',) }}",
    "{{ [[]] * 10**10 }}",
    "{{ 9 ** (9 ** 9) }}",
    "{{ 'x' | center(20000000) }}",
    "{{ 'x' | center(width=10**15) }}",
    f"{{{{ [{WIDE}] * 20 }}}}",
    f"{{% for _ in range(100000) %}}{{{{ {WIDE} }}}}{{% endfor %}}",
    "{% set s %}{% for _ in range(100000) %}" + "x" * 20_000 + "{% endfor %}{% endset %}",
]
TOO_SLOW = [
    "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
    "{% set s = 'x' * 9000000 %}{% for _ in range(99999) if 'xy' in s %}{% endfor %}",
    "{% macro m(n) %}{% if n %}{{ m(n - 1) ~ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}",
    "{{ [1] | slice(10**10) }}",
]
PATTERNS = [
    "(a{1000}){1000}{1000}",
    "((a{1000}){1000}){1000}",
    "a{4000000000}",
    "(?x) ( a{1 000} ) {1 000 000}",
    "([)]{9999}\\)){99999,}",
    "(" * 40 + "a" + "+)" * 40,
]


def suite(**keys):
    return {"target": {"command": ["true"]}, "cases": [{"id": "a", "expected": ""}], **keys}


def refusals(project, suites):
    for number, content in enumerate(suites):
        project.write(f"{number}.eval.yml", content)
    return capped(project, "run", "--json").errors


def said_of(errors, name):
    return " ".join(error["message"] for error in errors if error["file"] == name)


def test_a_template_that_is_too_large(project):
    errors = refusals(project, (suite(target={"command": ["echo", t]}) for t in TOO_LARGE))
    for number, template in enumerate(TOO_LARGE):
        said = said_of(errors, f"{number}.eval.yml")
        assert "limit of 10,485,760 characters" in said, (template[:99], errors)


@pytest.mark.parametrize("template", TOO_SLOW)
def test_a_template_that_is_too_slow(template, monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATE_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"limit of 0\.05 s"):
        compile_value(template, Location()).render({})


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ words | map('upper') | join('、') }}", "A、票"),
        ("{{ ', '.join(words) }}", "a, 票"),
        ("{{ words[1:] + ['b'] * 2 }}", ["票", "b", "b"]),
        ("{{ '%05.1f%%' % 2.5 ~ '{:>3}'.format(7) ~ 7 % 4 }}", "002.5%  73"),
        ("{{ '%d' | format(20260930120000) }}", "20260930120000"),
        ("{{ 'a\\nb' | indent(2) | replace('b', 'c', 1) }}", "a\n  c"),
        ("{{ 'aa bb' | wordwrap(2) }}", "aa\nbb"),
        ("{{ range(3) | batch(2, 0) }}", [[0, 1], [2, 0]]),
        ("{{ (2 / 3) | round(2) }}", 0.67),
        ("{{ [[1], [2]] | sum(start=[]) }}", [1, 2]),
        ("{{ [{'a': 1}, {}] | map(attribute='a') | select('defined') | sum }}", 1),
        (
            "{% for k, v in {'a': 1}.items() %}{{ k.center(3) }}{{ loop.length }}{% endfor %}",
            " a 1",
        ),
        ("{% macro m(x) %}<{{ x }}>{% endmacro %}{% set s %}{{ m(1) }}{% endset %}{{ s }}", "<1>"),
        ("{% set n = namespace(v=1) %}{% set n.v = n.v + 1 %}{{ n.v }}", "2"),
        ("{{ ('x' * 5000000) | trim | length }}", 5_000_000),
    ],
)
def test_ordinary_templates_are_left_alone(template, value):
    assert compile_value(template, Location()).render({"words": ["a", "票"]}) == value


def test_a_pattern_cannot_blow_up_as_it_is_compiled(project):
    suites = [suite(checks=[{"matches": pattern}]) for pattern in PATTERNS]
    suites.append(suite(never_print=[{"matches": PATTERNS[1]}]))
    errors = refusals(project, suites)
    for number in range(len(suites)):
        assert "limit of 100,000 parts" in said_of(errors, f"{number}.eval.yml"), errors


def test_ordinary_repeats_are_left_alone(quick):
    patterns = ["^(ab{2}){1,1000000}$", "^.{3000}", r"^[{9999999}ab]+\{?9{0,999999}", "((a+b+)+)+"]
    assert quick.printing("abb" * 1000, [{"matches": p} for p in patterns]) == ["pass"] * 4


def test_a_slow_pattern_is_never_a_pass(project):
    case = {"id": "a", "checks": [{"not_matches": "^(a|aa)+$"}]}
    project.write("a.eval.yml", suite(target={"command": ["echo", "a" * 80 + "b"]}, cases=[case]))
    outcome = capped(project, "run", "--json")
    assert outcome.reasons == {"needs_review"}
    assert "limit of 2 s" in outcome.stdout


def test_files_past_a_limit(project):
    with project.write("sparse.csv", b"").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    project.write("bomb.csv.gz", gzip.compress(bytes(16 * limits.MEGABYTE), 1) * 200)
    project.write("deep.json", "[" * 10**6)
    project.write("deep.yml", "[" * 10**6)
    levels = (f"- &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    project.write("aliases.yml", "- &a0 [x]\n" + "".join(levels))
    wanted = {
        "sparse.csv": "limit of 256 MB",
        "bomb.csv.gz": "limit of 256 MB",
        "deep.json": "limit of 100",
        "deep.yml": "limit of 100",
        "aliases.yml": "limit of 1,000,000 values",
    }
    suites = [suite(trials=limits.TRIALS + 1), *(suite(cases=name) for name in wanted)]
    errors = refusals(project, suites)
    for name, limit in wanted.items():
        assert limit in said_of(errors, name), errors
    assert "1000" in said_of(errors, "0.eval.yml").replace(",", "")


def test_too_many_cases(project):
    project.write("many.jsonl", '{"expected":1}\n' * (limits.CASES + 1))
    assert "limit of 1,000,000" in refusals(project, [suite(cases="many.jsonl")])[0]["message"]


def test_plain_names_and_endless_files_are_bounded_too(project):
    names = suite(target={"command": ["echo", "{{ x }}" * 5000]}, vars={"x": "x" * 10**6})
    errors = refusals(project, [names, suite(target={"command": ["{{ read('/dev/zero') }}"]})])
    assert "limit of 10,485,760" in said_of(errors, "0.eval.yml")
    assert "not a regular file" in said_of(errors, "1.eval.yml")


def test_patterns_in_schemas_and_paths_are_bounded_too(quick, monkeypatch):
    monkeypatch.setattr("hardgate.grading.patterns.PATTERN_SECONDS", 0.2)
    closed = {"additionalProperties": False, "patternProperties": {"^a": {"type": "string"}}}
    checks = [
        {"schema": closed | {"patternProperties": {"^(a|aa)+$": {}}}},
        {"at": f"$[?match(@, '{PATTERNS[1]}')]", "exists": True},
        {"schema": closed},
        {"schema": closed | {"patternProperties": {"^b": {}}}},
        {"schema": closed | {"patternProperties": {"^a": {"type": "number"}}}},
    ]
    assert quick.printing({"a" * 80 + "b": "a"}, checks) == [
        "error",
        "error",
        "pass",
        "fail",
        "fail",
    ]
