"""A regrade keeps the files that the first run froze."""

import pytest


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


@pytest.mark.parametrize(
    ("keys", "code"), [({"never_print": ["SECRET12345"]}, 1), ({"store": "status"}, 0)]
)
def test_what_the_suite_now_withholds_is_not_copied(quick, tmp_path, keys, code):
    suite = {
        "target": {"command": ["echo", "print(SECRET12345)"]},
        "artifact": {"file": "a.py"},
        "cases": [{"id": "a", "checks": [{"contains": "print"}]}],
    }
    first, again = tmp_path / "first", tmp_path / "again"
    quick.suite(**suite)
    quick.run("--out", first)
    quick.suite(**suite, **keys)
    assert quick.run("--regrade", first, "--out", again).code == code
    files = [path for path in again.rglob("*") if path.is_file()]
    assert files and not any(b"SECRET12345" in path.read_bytes() for path in files)
