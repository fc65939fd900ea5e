"""A command that could not run leaves no earlier report in `--out` to pass for its own."""

import pytest

import hardgate

CASES = [{"id": name, "say": "x", "expected": "x"} for name in "ab"]


@pytest.fixture
def ran(quick):
    quick.suite(cases=CASES)
    quick.commit()
    assert quick.run("--out", "out").code == 0
    quick.write("out/mine.txt", "")
    return quick


def left_in(project, folder="out"):
    return {path.name for path in (project.root / folder).iterdir()} - {".gitignore"}


@pytest.mark.parametrize(
    "line",
    [
        "run --out out missing.eval.yml",
        "run --out=out --jobs 0",
        "run --out out --no-such-flag",
        "run --out out --label out --case nothing",
        "--language xx run --out out",
        "run --regrade gone --out out",
        "run --resume gone --out out",
        "check --base nowhere --out out",
        "accept --out out",
        "join gone --out out",
        "compare gone lost --out out",
    ],
)
def test_an_earlier_report_goes_and_the_users_files_stay(ran, line):
    assert ran.hardgate(*line.split()).code == 2
    assert left_in(ran) == {"mine.txt"}
    assert ran.run("--out", "out").code == 0


def test_a_setup_that_fails_leaves_none(ran):
    ran.suite(cases=CASES, target={"command": ["true"], "setup": ["false"]})
    assert (ran.run("--out", "out").code, left_in(ran)) == (2, {"mine.txt"})


@pytest.mark.parametrize(
    "line",
    [
        "run --out out --help",
        "run --failed out --out out",
        "run --regrade=out/report.json --out out --no-such-flag",
        "run --regrade out --out out",
        "run --resume out --out out",
        "compare out gone --out ./out",
        "join out --out out",
    ],
)
def test_a_run_that_is_read_stays(ran, line):
    try:
        assert ran.hardgate(*line.split()).code == 2
    except SystemExit as exit:
        assert (exit.code, "--help" in line) == (0, True)
    assert hardgate.load_report(ran.root / "out").passed


def test_a_join_beside_its_shards_replaces_only_the_earlier_join(ran):
    for number in (1, 2):
        ran.run("--shard", f"{number}/2", "--out", f"parts/{number}")
    for _ in range(2):
        assert ran.hardgate("join", "parts", "--out", "parts/all").code == 0
    assert ran.hardgate("join", "parts", "--out", "parts/1").code == 2
    assert "report.json" in left_in(ran, "parts/1")


def test_each_of_several_comparisons_goes(ran):
    assert ran.hardgate("compare", "out", "out", "out", "--out", "all").code == 0
    assert ran.hardgate("compare", "out", "gone", "--out", "all").code == 2
    assert not list(ran.root.glob("all/*/report.*"))


def test_an_earlier_site_goes(ran):
    assert ran.hardgate("site", "out", "--out", "site").code == 0
    assert ran.hardgate("site", "gone", "--out", "site").code == 2
    assert left_in(ran, "site") == {"hardgate-site.json"}


@pytest.mark.parametrize(
    "call", [hardgate.run, lambda run, out: hardgate.compare(run, run, out=out)]
)
def test_the_api_leaves_none(ran, monkeypatch, call):
    monkeypatch.chdir(ran.root)
    with pytest.raises(hardgate.InputError):
        call("gone", out="out")
    assert left_in(ran) == {"mine.txt"}
