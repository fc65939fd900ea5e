"""A predicate that an installed package provides."""

from hardgate.clients.plugins import load_plugin
from hardgate.judges.panel import Setting
from hardgate.judges.verdicts import read_verdict
from hardgate.model.ports import Answer, Judge, Question


def judge(setting: Setting) -> Judge:
    return _answer


def _answer(question: Question) -> Answer:
    speaker = f"The plug-in `{question.predicate}`"
    try:
        verdict = load_plugin("predicates", question.predicate)(question.subject, question.argument)
        return Answer(verdict) if isinstance(verdict, bool) else read_verdict(verdict, speaker)
    except (Exception, SystemExit) as error:
        return Answer(None, f"{speaker} raised {type(error).__name__}: {error}")
