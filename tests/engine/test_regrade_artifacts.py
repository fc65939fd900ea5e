"""A regrade keeps the files that the first run froze."""


def test_they_are_copied_and_still_checked(quick, tmp_path):
    cases = [{"id": "a", "checks": [{"contains": "print"}]}]
    quick.suite(target={"command": ["echo", "print(1)"]}, artifact={"file": "a.py"}, cases=cases)
    first, again = tmp_path / "first", tmp_path / "again"
    assert quick.run("--out", first).statuses == {"a": "pass"}
    assert quick.run("--regrade", first, "--out", again).statuses == {"a": "pass"}
    [copy] = again.glob("artifacts/*/a.py")
    assert "print(1)" in copy.read_text()
    (first / copy.relative_to(again)).write_text("edited")
    assert quick.run("--regrade", first, "--out", again).statuses == {"a": "error"}
