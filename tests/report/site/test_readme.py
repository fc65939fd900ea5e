import pytest

from hardgate.model.errors import InputError
from hardgate.report.site.readme import END, START, with_table


def test_the_table_is_written_and_a_check_notices_when_it_goes_stale(history, quick):
    before, after = f"# 标题\r\n\r\n{START}\r\n".encode(), f"{END}\r\nThe end.".encode()
    readme = quick.write("README.md", before + after)
    assert quick.hardgate("readme", history.accepted.folder, "--check").code == 1
    assert readme.read_bytes() == before + after

    assert history.project.hardgate("readme", "--file", readme).code == 0
    written = readme.read_bytes()
    assert written.startswith(before)
    assert written.endswith(after)
    assert b"| guard | 5 | 1 | pass_rate | 60% |" in written
    table = written[len(before) : -len(after)].decode()
    assert {row.count("|") for row in table.split("\r\n") if row} == {8}
    assert not set(table) & set("<>`[")

    assert quick.hardgate("readme", history.accepted.folder, "--check").code == 0
    readme.write_bytes(written.replace(b"| Suite |", "| 评测集 |".encode()))
    assert readme.read_bytes() != written
    assert quick.hardgate("readme", history.accepted.folder, "--check").code == 0
    stale = quick.hardgate("readme", history.blocked.folder, "--check")
    assert stale.code == 1
    assert "+| guard ✕ A hard gate fails | 5 | 1 | pass_rate | 40% |" in stale.stdout


def test_a_check_with_no_runs_cannot_pass(quick):
    quick.write("README.md", f"{START}\n{END}\n")
    assert quick.hardgate("readme", "--check", "--json").errors[0]["code"] == "no_runs"


@pytest.mark.parametrize("lines", [[], [START], [END, START], [START, END, START, END]])
def test_anything_but_one_block_is_refused(lines):
    with pytest.raises(InputError, match="exactly one marked block"):
        with_table("\n".join(lines), ["table"], "README.md")


def test_markers_in_a_code_block_are_left_alone():
    example = f"```md\n{START}\n{END}\n```\n"
    written = with_table(f"{example}{START}\nold\n{END}", ["new"], "README.md")
    assert written == f"{example}{START}\n\nnew\n\n{END}"
