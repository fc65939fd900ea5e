"""A check as it was written, which is rendered for each case."""

from collections.abc import Mapping

from hardgate.clients.plugins import plugin_names
from hardgate.grading.checks import Outside, build_check
from hardgate.messages import Message
from hardgate.model.errors import Location, refuse
from hardgate.model.located import place_of
from hardgate.model.suite import Check
from hardgate.model.values import Json
from hardgate.templates.compiler import Scope, compile_value, is_template
from hardgate.templates.suite_files import SuiteFiles

_LIST_PREDICATES = ("contains_all", "not_contains_any", "not_one_of", "in_order")


def outside_of(files: SuiteFiles) -> Outside:
    return Outside(
        files.document,
        lambda argv: [*files.named_in(argv).values()],
        lambda name: name in plugin_names("predicates"),
    )


class CheckTemplate:
    """Where its `when` is false, the rest is not rendered."""

    def __init__(self, written: Mapping[str, Json], place: Location) -> None:
        self.written, self.place = written, place_of(written, None, place)
        when = written.get("when", True)
        if not (isinstance(when, bool | dict) or is_template(when)):
            raise refuse("bad_check", Message("suite.bad_when"), place=self.place)
        whole = compile_value(written, self.place)
        self.names, self.constant = whole.names, whole.constant
        self._when = compile_value(isinstance(when, dict) or when, self.place)
        self._body = whole
        if is_template(when):
            self._body = compile_value({**written, "when": True}, self.place)

    def applies(self, scope: Scope) -> bool:
        value = self._when.render(scope)
        return bool(value) and not (isinstance(value, str) and value.strip().lower() == "false")

    def build(self, scope: Scope, outside: Outside) -> Check | None:
        """None where a template gave an empty list of things to look for."""
        body = self._body.render(scope)
        if any(body.get(p) == [] and is_template(self.written[p]) for p in _LIST_PREDICATES):
            return None
        return build_check(body, self.place, outside)
