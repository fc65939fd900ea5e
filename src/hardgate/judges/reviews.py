"""People's verdicts: one committed file for each, named by a digest of what was judged."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hardgate.clients.files import safe_name, shown_path, write_whole
from hardgate.grading.turns import transcript
from hardgate.judges.custom import reason_of
from hardgate.messages import Message
from hardgate.model import codec
from hardgate.model.errors import InputError, Location, refuse
from hardgate.model.ports import Answer, Question
from hardgate.model.values import digest

REVIEWS_FOLDER = ".hardgate/reviews"


class Review(Struct, frozen=True, kw_only=True):
    suite: str
    case: str
    criterion: str
    verdict: Literal["pass", "fail"]
    reason: str | None = None
    output: str = ""
    """Its beginning, for whoever reads the pull request."""
    digest: str


def ask_reviews(root: Path, suite: str, question: Question) -> Answer:
    """`manual`: the verdict that a person recorded for exactly this output."""
    key = review_digest(question)
    try:
        review = find_review(root, question.case.former_suite or suite, key)
    except InputError as error:
        return Answer(None, error.message, review=key)
    if review is None:
        return Answer(None, Message("judges.not_reviewed"), pending=True, review=key)
    return Answer(review.verdict == "pass", reason_of(review.reason), review=key)


def review_digest(question: Question) -> str:
    """`manual` and `rubric` share it, so one verdict serves both where the criterion is one."""
    negated = question.predicate == "not_rubric"
    # The same answer, such as "Yes.", can be right in one conversation and wrong in another.
    judged = [question.argument, question.subject, *transcript(question.observation)]
    return digest([question.case.own_id, negated, *question.mask(judged)])


def review_path(root: Path, suite: str, key: str) -> Path:
    return root / REVIEWS_FOLDER / safe_name(suite) / safe_name(f"{key}.json")


def find_review(root: Path, suite: str, key: str) -> Review | None:
    path = review_path(root, suite, key)
    problem: Message | str = Message("judges.other_output")
    try:
        if (review := codec.load(Review, json.loads(path.read_bytes()))).digest == key:
            return review
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError) as error:
        problem = str(error)
    message = Message("judges.damaged_review", problem=problem)
    raise refuse("damaged_review", message, place=Location(shown_path(path, root)))


def overturned(baseline_root: Path, root: Path) -> Iterator[tuple[Review, str]]:
    """The baseline's `fail` verdicts that the candidate no longer holds, each with its file."""
    for path in sorted((baseline_root / REVIEWS_FOLDER).glob("*/*.json")):
        try:
            before = codec.load(Review, json.loads(path.read_bytes()))
        except (OSError, ValueError, RecursionError):
            continue
        now = find_review(root, before.suite, before.digest) if before.verdict == "fail" else before
        if now is None or now.verdict != before.verdict:
            yield before, shown_path(path, baseline_root)


def save_review(root: Path, review: Review) -> Path:
    path = review_path(root, review.suite, review.digest)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(codec.fields_of(review), ensure_ascii=False, indent=2) + "\n")
    except OSError as error:
        message = Message("judges.unwritable_review", problem=str(error.strerror))
        raise refuse("unwritable", message, place=Location(shown_path(path, root))) from None
    return path
