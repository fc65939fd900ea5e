import runpy

from support.project import REPOSITORY


def test_the_reference_page_is_current():
    script = runpy.run_path(str(REPOSITORY / "scripts/reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run scripts/reference.py"
