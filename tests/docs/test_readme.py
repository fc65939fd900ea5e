"""Each README quotes the comment that the bug of its quick start gets."""

import re

import pytest

from hardgate.messages import using_language
from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Context
from hardgate.store.runs import open_run
from support.markdown import Shown
from support.pages import titled_blocks
from support.project import REPOSITORY


def words(markdown):
    return " ".join(Shown(markdown).text.split())


@pytest.mark.parametrize(("language", "suffix"), [("en", ".md"), ("zh", ".zh.md")])
def test_the_quoted_comment_is_how_the_real_one_starts(quick, language, suffix):
    tutorial = (REPOSITORY / f"docs/getting-started/quick-start{suffix}").read_text("utf-8")
    program, suite, bug = (b for b in titled_blocks(tutorial) if b.title.startswith("refund."))
    for block in (program, suite):
        quick.write(block.title, block.text)
    quick.commit()
    quick.write(bug.title, bug.text)
    assert quick.check("--out", "run").reasons == {"regression_detected"}
    run = open_run(quick.root / "run")
    with using_language(language):
        comment = Comment(run.report, list(run.cases()), Context(baseline="main")).render(5, 60_000)
    readme = (REPOSITORY / f"README{suffix}").read_text("utf-8")
    quoted = "\n".join(re.findall(r"(?m)^> ?(.*)", readme))
    assert words(quoted) == words(comment.partition("<details>")[0])
