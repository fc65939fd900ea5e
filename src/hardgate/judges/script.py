"""`script`: the user's own program grades the case."""

import json
from functools import partial

from hardgate.judges.panel import Setting
from hardgate.judges.verdicts import FORM, read_verdict, trouble
from hardgate.model import codec
from hardgate.model.limits import DEFAULT_TIMEOUT
from hardgate.model.ports import Answer, Judge, Question
from hardgate.model.values import as_text, clip


def judge(setting: Setting) -> Judge:
    return partial(_answer, setting)


def _answer(setting: Setting, question: Question) -> Answer:
    done = setting.processes.run(
        [as_text(item) for item in question.argument],
        cwd=setting.suite.folder,
        env=setting.env,
        timeout=DEFAULT_TIMEOUT,
        stdin=_request(question),
    )
    if problem := trouble(done, question.tidy):
        return Answer(None, f"The check script failed: {problem}")
    try:
        verdict = json.loads(done.stdout)
    except (ValueError, RecursionError):
        printed = clip(question.tidy(done.stdout).strip(), 200) or "nothing"
        return Answer(None, f"The check script must print only {FORM}, but printed {printed}")
    return read_verdict(verdict, "The check script")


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
