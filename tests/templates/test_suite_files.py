from hardgate.model.spec import CaseFile
from hardgate.templates.suite_files import SuiteFiles

WORDS = "请帮我把这个视频剪成三段，然后加上字幕"


def test_each_reader_names_the_encoding_that_it_guessed(tmp_path):
    folder = tmp_path / "evals"
    folder.mkdir()
    for name in ("a.txt", "a.yml", "a.csv", "named.csv"):
        (folder / name).write_bytes(f"prompt\n{WORDS}\n".encode("gbk"))
    (folder / "plain.txt").write_bytes(WORDS.encode())
    files = SuiteFiles(folder, tmp_path)
    assert WORDS in files.text("a.txt") and WORDS in files.document("a.yml")
    assert files.rows("a.csv", CaseFile("*.csv"))[0].fields == {"prompt": WORDS}
    assert files.rows("named.csv", CaseFile("*.csv", encoding="gbk"))[0].fields == {"prompt": WORDS}
    assert files.text("plain.txt") == WORDS
    assert {p.file: d.arguments["encoding"] for p, d in files.doubts.items()} == {
        f"evals/a.{end}": "gb18030" for end in ("txt", "yml", "csv")
    }
