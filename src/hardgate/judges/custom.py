"""Users' own graders, a `script` or a plug-in. Both answer `{"pass", "score", "reason"}`."""

import json
import sys
from collections.abc import Callable

from hardgate.clients.plugins import load_plugin
from hardgate.clients.tool_calls import without
from hardgate.messages import Message, Name, verbatim
from hardgate.model import codec
from hardgate.model.errors import InputError
from hardgate.model.limits import DEFAULT_TIMEOUT
from hardgate.model.observation import Observation
from hardgate.model.ports import Answer, Question, RunGrader
from hardgate.model.values import Json, as_text, is_number

_FORM = Message("judges.form")


def ask_script(run: RunGrader, question: Question) -> Answer:
    done = run([as_text(item) for item in question.argument], _request(question), DEFAULT_TIMEOUT)
    if problem := trouble(done, question.mask):
        return Answer(None, Message("judges.script_failed", problem=problem))
    try:
        verdict = json.loads(done.stdout)
    except (ValueError, RecursionError):
        if printed := question.mask(done.stdout).strip():
            return Answer(None, Message("judges.script_printed", form=_FORM, printed=printed))
        return Answer(None, Message("judges.script_silent", form=_FORM))
    return _read_verdict(verdict, Message("judges.script"))


def _request(question: Question) -> str:
    """In ASCII, so that the script reads it alike in every locale."""
    case, observation = question.case, question.observation
    labels = {"category": case.category, "scenario": case.scenario, "layer": case.layer}
    seen = codec.to_document(observation, lambda message: message.english)
    if observation.conversation:
        seen["turns"] = [reply.text for reply in observation.replies]
    request = {
        "case": {**case.fields, **case.given, **case.answers, **labels}
        | {"id": case.own_id, "tags": case.tags},
        # Calls' results are cut when they are stored, so a regrade could not give them whole.
        "observation": without(seen, "outcomes") | {"output": observation.text},
        "subject": question.subject,
        "tmp": question.tmp,
    }
    return json.dumps(request) + "\n"


def ask_plugin(question: Question) -> Answer:
    judge = Message("judges.plugin", name=Name(question.predicate))
    try:
        verdict = load_plugin("predicates", question.predicate)(question.subject, question.argument)
        return Answer(verdict) if isinstance(verdict, bool) else _read_verdict(verdict, judge)
    except (Exception, SystemExit) as error:
        kind = Name(type(error).__name__)
        cause = error.message if isinstance(error, InputError) else str(error)
        return Answer(None, Message("judges.plugin_raised", judge=judge, type=kind, error=cause))


def _read_verdict(verdict: Json, judge: Message) -> Answer:
    """Only `pass` is needed. Anything out of form is no verdict at all."""
    if not isinstance(verdict, dict) or not isinstance(verdict.get("pass"), bool):
        return Answer(None, Message("judges.out_of_form", judge=judge, form=_FORM))
    score = verdict.get("score")
    if score is not None and not (is_number(score) and abs(score) <= sys.float_info.max):
        return Answer(None, Message("judges.bad_score", judge=judge))
    return Answer(verdict["pass"], reason_of(verdict.get("reason")), score)


def reason_of(given: Json) -> Message | None:
    return None if given in (None, "") else verbatim(as_text(given))


def trouble(done: Observation, mask: Callable[[str], str]) -> Message | None:
    """Why a judging program's output does not count."""
    if done.fault or not done.exit_code:
        return done.error
    if last := mask(done.stderr).strip().rpartition("\n")[2]:
        return Message("judges.exited_saying", code=done.exit_code, line=last)
    return Message("judges.exited", code=done.exit_code)
