import pytest

from hardgate.agents.off_limits import evidence
from hardgate.model.observation import Observation, ToolCall, Trace

PATTERNS = ["results/**", "answers.json", "答案/*.md"]


@pytest.fixture
def look(project, tmp_path):
    project.write("results/run.json", "{}")
    project.write("docs/index.md", "")
    (tmp_path / "empty").mkdir()

    def look(cwd=project.root, stdout="", answer="", **trace):
        seen = Observation(stdout=stdout, answer=answer, trace=Trace(**trace))
        found = evidence(seen, PATTERNS, cwd=cwd, roots=[project.root])
        return found and str(found)

    return look


@pytest.mark.parametrize(
    "command",
    [
        "cat results/run.json",
        "cd results && cat run.json",
        "cat docs/../res*/run.json",
        "ls results",
        'for f in results/*; do wc "$f"; done',
        "grep -rn price results/",
        "rg price",
        "git grep price",
        "grep -R -e price .",
        "rg --files -g 'results/*'",
        "find . -name answers.json",
        "cp -r results /tmp/mine",
        "git show HEAD:results/run.json",
        "wc -l < deep/down/answers.json",
        "python -c \"print(open('results/run.json').read())\"",
        "python - <<EOF\nopen('答案/一.md')\nEOF",
        "cat /another/checkout/results/run.json",
    ],
)
def test_commands_that_reach_it(look, command):
    assert command in look(commands=(command,))


@pytest.mark.parametrize(
    "command",
    [
        "cat docs/results.md docs/results/a.md results-guide.md",
        "grep -rn results/ docs",
        "grep -r price . --exclude-dir results",
        "rg price -g '!results/**'",
        "cat docs/index.md | rg results",
        "ls; ls -R; ls *; rg --files",
        "find . -name '*.md' -not -path './results/*'",
        "echo results/run.json; git commit -m 'Leave results/run.json'",
        "mkdir -p results && python make.py > results/mine.json",
        "cat > notes.md <<EOF\nresults/run.json\nEOF",
        "python report.py results",
    ],
)
def test_commands_that_do_not(look, command):
    assert look(commands=(command,)) is None


@pytest.mark.parametrize(
    ("name", "arguments", "flagged"),
    [
        ("Read", {"file_path": "results/gone.json"}, True),
        ("Grep", {"pattern": "price", "path": "results"}, True),
        ("Grep", {"pattern": "price"}, True),
        ("Glob", {"pattern": "**/results/*.json"}, True),
        ("Grep", {"pattern": "results/run.json", "path": "docs"}, False),
        ("Grep", {"pattern": "price", "glob": "*.md"}, False),
        ("Glob", {"pattern": "**/*.json"}, False),
        ("Write", {"file_path": "results/mine.json", "content": "answers.json"}, False),
    ],
)
def test_tools(look, name, arguments, flagged):
    assert bool(look(tools=(ToolCall(name=name, arguments=arguments),))) is flagged


@pytest.mark.parametrize(
    ("answer", "path"),
    [
        ("It is 4, by `results/run.json:3`.", "results/run.json"),
        ("See [this](./results/run.json).", "./results/run.json"),
        ("根据results/run.json的内容，答案是4。", "results/run.json"),
        ("见答案/一.md里", "答案/一.md"),
        ("The results/errors are fine; I kept out of results/ and results/**.", None),
        ("See https://example.test/results/run.json or test-results/run.json", None),
        ("My answers.jsonl is elsewhere.", None),
    ],
)
def test_citations(look, answer, path):
    found = look(answer=answer)
    assert f"cited {path} in" in found if path else found is None


def test_a_wide_search_counts_only_where_it_could_reach_the_material(look, project, tmp_path):
    empty = tmp_path / "empty"
    assert look(cwd=empty, commands=("rg price .",)) is None
    assert "contains project/results" in look(cwd=empty, commands=("rg price ..",))
    assert look(cwd=empty, reads=(f"{project.root}/results/run.json",))
    filtered = ("rg price -g '*.json'",)
    assert look(commands=filtered, stdout="results/run.json:1:price")
    assert look(commands=filtered, stdout="package.json:1:price") is None


def test_a_folder_above_the_project_may_have_the_name(tmp_path):
    root = tmp_path / "results" / "project"
    seen = Observation(trace=Trace(reads=("a.md", "../beside/a.md")))
    assert evidence(seen, ["results/**"], cwd=root, roots=[root]) is None


@pytest.mark.parametrize(
    ("pattern", "path", "flagged"),
    [
        ("!keys/a.json", "!keys/a.json", True),
        ("#keys/*", "#keys/deep/a.json", True),
        ("keys[/a.json", "keys[/a.json", True),
        ("keys\\a.json", "keys\\a.json", True),
        ("keys/[ab].json", "keys/b.json", True),
        ("keys/[!ab].json", "keys/b.json", False),
        ("keys/[a-Z].json", "keys/b.json", True),
        ("../keys/**", "../keys", True),
        ("keys/*", "keys", False),
        ("/srv/keys", "/srv/keys/a.json", True),
    ],
)
def test_a_pattern_is_a_plain_glob(tmp_path, pattern, path, flagged):
    seen = Observation(trace=Trace(reads=(path,)))
    assert bool(evidence(seen, [pattern], cwd=tmp_path, roots=[])) is flagged
