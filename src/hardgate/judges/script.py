"""`script`: the user's own program grades the case."""

import json
from collections.abc import Mapping

from hardgate.clients.processes import Processes
from hardgate.judges.verdicts import FORM, read_verdict, trouble
from hardgate.messages import Message
from hardgate.model import codec
from hardgate.model.limits import DEFAULT_TIMEOUT
from hardgate.model.ports import Answer, Question
from hardgate.model.suite import Suite
from hardgate.model.values import as_text


def answer(
    suite: Suite, env: Mapping[str, str], processes: Processes, question: Question
) -> Answer:
    argv, request = [as_text(item) for item in question.argument], _request(question)
    done = processes.run(argv, cwd=suite.folder, env=env, timeout=DEFAULT_TIMEOUT, stdin=request)
    if problem := trouble(done, question.mask):
        return Answer(None, Message("judges.script_failed", problem=problem))
    try:
        verdict = json.loads(done.stdout)
    except (ValueError, RecursionError):
        if printed := question.mask(done.stdout).strip():
            return Answer(None, Message("judges.script_printed", form=FORM, printed=printed))
        return Answer(None, Message("judges.script_silent", form=FORM))
    return read_verdict(verdict, Message("judges.script"))


def _request(question: Question) -> str:
    """In ASCII, so that the script reads it alike in every locale."""
    case, observation = question.case, question.observation
    labels = {"category": case.category, "scenario": case.scenario, "layer": case.layer}
    request = {
        "case": {**case.fields, **case.given, **case.answers, **labels}
        | {"id": case.id, "tags": case.tags},
        "observation": codec.to_document(observation, lambda message: message.english)
        | {"output": observation.text},
        "subject": question.subject,
        "tmp": question.tmp,
    }
    return json.dumps(request) + "\n"
