"""Finds the mistakes of a target that has `turns`, before anything runs."""

from contextlib import suppress

from hardgate.grading.jsonpath import compile_path
from hardgate.messages import Keyword, Message
from hardgate.model.errors import InputError, refuse
from hardgate.model.suite import Case, Suite
from hardgate.model.values import as_text
from hardgate.suite.settings import SuiteDocument
from hardgate.templates.compiler import Scope, compile_value
from hardgate.templates.turns import HISTORY, TURN, TurnScript, in_turn

_ANSWER = "<answer>"


class ConversationPreview:
    def __init__(self, suite: Suite) -> None:
        settings, self._suite = dict(suite.target.settings), suite
        self._script = TurnScript(settings.pop("turns"), suite.place("target", "turns"))
        self.request = compile_value(settings, suite.place("target"))

    def messages(self, case: Case, scope: Scope) -> tuple[str, ...]:
        """Renders each turn, so that the files which it reads belong to the case."""
        own = {*case.fields, *self._suite.vars} - self._script.template.names
        if clashes := own & self.request.names & {TURN, HISTORY}:
            message = Message("turns.name_taken", name=Keyword(min(clashes)))
            raise refuse("bad_value", message, place=self._suite.place("target", "turns"))
        if TURN in self.request.names and TURN not in self._names_left(case):
            raise refuse("bad_value", Message("turns.replaced"), place=case.place)
        messages = self._script.messages(scope)
        for number in range(len(messages)):
            # A template may take a real answer apart, which fails on a stand-in.
            may_fail = number and HISTORY in self.request.names
            with suppress(*[InputError] if may_fail else []):
                self.request.render(in_turn(scope, messages, [_ANSWER] * number))
        return tuple(map(as_text, messages))

    def _names_left(self, case: Case) -> frozenset[str]:
        """Those that the target reads where the case's own `stdin` and `env` replace its own."""
        settings, given = dict(self._suite.target.settings), case.given
        if given.keys().isdisjoint(("stdin", "env")):
            return self.request.names
        del settings["turns"]
        settings["env"] = {**settings.get("env", {}), **dict.fromkeys(given.get("env", ()))}
        settings["stdin"] = None if "stdin" in given else settings.get("stdin")
        return compile_value(settings, case.place).names


def refuse_unfit_for_turns(suite: Suite, document: SuiteDocument) -> None:
    if suite.target.has("history_at"):
        with document.catching("target", "history_at"):
            compile_path(suite.target.settings["history_at"])
        if not suite.target.converses:
            document.add("bad_target", Message("turns.history_at_alone"), "target", "history_at")
    if not suite.target.converses:
        return
    if suite.spec.skills:
        document.add("bad_target", Message("turns.with_skills"), "target", "turns")
    if TURN not in ConversationPreview(suite).request.names:
        document.add("bad_target", Message("turns.unread"), "target", "turns")
