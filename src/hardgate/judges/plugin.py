"""A predicate that an installed package provides."""

from hardgate.clients.plugins import load_plugin
from hardgate.judges.verdicts import read_verdict
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError
from hardgate.model.ports import Answer, Question


def answer(question: Question) -> Answer:
    judge = Message("judges.plugin", name=Name(question.predicate))
    try:
        verdict = load_plugin("predicates", question.predicate)(question.subject, question.argument)
        return Answer(verdict) if isinstance(verdict, bool) else read_verdict(verdict, judge)
    except (Exception, SystemExit) as error:
        kind = Name(type(error).__name__)
        cause = error.message if isinstance(error, InputError) else str(error)
        return Answer(None, Message("judges.plugin_raised", judge=judge, type=kind, error=cause))
