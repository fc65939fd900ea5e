"""The names that templates can read, and checks rendered from them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from hardgate.grading.checks import Outside, build_check
from hardgate.model.errors import Location, refuse
from hardgate.model.located import place_of
from hardgate.model.suite import Case, Check
from hardgate.model.values import Json, as_text
from hardgate.templates.compiler import Scope, compile_value, is_template
from hardgate.templates.suite_files import SuiteFiles

TMP, ROOT = "<tmp>", "<root>"
PER_TRIAL = frozenset({"trial", "attempt", "feedback", "source"})
"""Names whose value is not part of a case's meaning, and may change what a template says."""
PER_RUN = PER_TRIAL | {"tmp", "root", "fixture", "services", "artifact"}
"""Names whose real value is known only when a trial runs."""
ANSWERS = frozenset({"expected", "checks", "forbidden_claims"})
_LIST_PREDICATES = ("contains_all", "not_contains_any", "not_one_of", "in_order")


def visible_data(case: Case, variables: Scope, hidden: frozenset[str]) -> dict[str, Json]:
    """What a target's templates may read of a case."""
    labels = {"category": case.category, "scenario": case.scenario, "layer": case.layer}
    data = {**variables, **case.fields, "id": case.id, "tags": list(case.tags)}
    data.update((name, value) for name, value in labels.items() if value is not None)
    if "stdin" in case.given:
        data["stdin"] = case.given["stdin"]
    for name in hidden:
        data.pop(name, None)
    return data


def with_answers(scope: Scope, case: Case, variables: Scope) -> dict[str, Json]:
    """What checks and `verify` may read."""
    return {**scope, **variables, **case.fields, **case.answers}


def stand_in_services(services: Iterable[str]) -> dict[str, Json]:
    return {name: {"url": f"http://<{name}>", "host": "127.0.0.1", "port": 1} for name in services}


def source_reader(folder: Path, root: Path) -> Callable[[Json], str]:
    """`source(path)`: from the suite's folder in the tree under test, else from its root."""
    beside, top = SuiteFiles(folder, root), SuiteFiles(root, root)

    def source(path: Json) -> str:
        name = as_text(path)
        return (top if top.is_file(name) and not beside.is_file(name) else beside).text(name)

    return source


def outside_of(material: SuiteFiles) -> Outside:
    def is_plugin(name: str) -> bool:
        from hardgate.clients.plugins import plugin_names

        return name in plugin_names("predicates")

    return Outside(material.document, lambda argv: [*material.named_in(argv).values()], is_plugin)


def rendered_args(written: Json, scope: Scope, place: Location) -> list[str]:
    args = compile_value(written, place).render(scope)
    return [as_text(arg) for arg in (args if isinstance(args, list) else [args])]


class CheckTemplate:
    """A check as written. Where its `when` is false, the rest is not rendered."""

    def __init__(self, written: Mapping[str, Json], place: Location) -> None:
        self.written, self.place = written, place_of(written, None, place)
        when = written.get("when", True)
        if not (isinstance(when, bool | dict) or is_template(when)):
            remedy = 'Write it like `when: "{{ args | length > 0 }}"`.'
            raise refuse(
                "bad_check", "`when` is neither a check nor a template.", remedy, self.place
            )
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
