"""Renders a suite's templates before anything runs: to find mistakes, and to learn each case's
meaning. What only a trial knows is stood in for."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from hardgate.grading.checks import find_predicate
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError, Location, refuse
from hardgate.model.located import place_of
from hardgate.model.suite import Check
from hardgate.model.values import Json, as_text, digest
from hardgate.templates.compiler import CheckTemplate, Scope, Template, compile_value
from hardgate.templates.context import (
    ANSWERS,
    BUILT_IN,
    PER_RUN,
    PER_TRIAL,
    TrialContext,
    source_reader,
    stand_in_services,
)
from hardgate.templates.suite_files import SuiteFiles

_NO_DEMAND = ("gate", "dimension", "weight", "layer", "name")


class Preview:
    def __init__(self, files: SuiteFiles, services: Mapping[str, Json], hidden: frozenset[str]):
        self.files, self._hidden = files, hidden | ANSWERS
        self.used_names: set[str] = set()
        self.sources: set[Path] = set()
        self.data_files: dict[str, str] = {}
        """The digest of each that was used since this was last replaced."""
        self._constant: dict[str, Check | None] = {}
        self.context = TrialContext(
            services=stand_in_services(services),
            fixture=lambda path: f"<fixture {self._use(path)}>",
            read=self._read,
            source=source_reader(files.folder, files.root, files.doubts, self.sources),
        )

    def _use(self, path: Json) -> str:
        name = as_text(path)
        self.data_files[name] = self.files.digest(name)
        return self.data_files[name]

    def _read(self, path: Json) -> str:
        self._use(path)
        return self.files.text(as_text(path))

    def use_files_in(self, argv: list[Json]) -> None:
        self.data_files.update(self.files.named_in(argv))

    def compile(self, value: Json, place: Location, *, for_target: bool = False) -> Template:
        template = compile_value(value, place)
        self.used_names |= template.names
        if for_target and (peeked := template.names & self._hidden):
            message = Message("suite.hidden_field", name=Name(min(peeked)))
            raise refuse("hidden_field", message, place=place)
        return template

    def meaning(self, written: Json, template: Template, scope: Scope) -> str:
        rendered = template.render(scope)
        return digest(written if template.names & PER_TRIAL else rendered)

    def check_template(self, written: Json, place: Location) -> CheckTemplate:
        find_predicate(written, place_of(written, None, place), self.files.for_checks)
        template = CheckTemplate(written, place)
        self.used_names |= template.names
        return template

    def check(self, template: CheckTemplate, scope: Scope, shared: str | None) -> Check | None:
        """None where it does not apply to this case. `shared` marks a check of the whole suite."""
        if shared and template.constant:
            if shared not in self._constant:
                self._constant[shared] = self._build(template, scope, shared)
            return self._constant[shared]
        return self._build(template, scope, shared)

    def _build(self, template: CheckTemplate, scope: Scope, shared: str | None) -> Check | None:
        varies = bool(template.names & PER_TRIAL)
        when = template.written.get("when")
        settled = not (varies and compile_value(when, template.place).names & PER_TRIAL)
        try:
            if settled and not template.applies(scope):
                return None
            check = template.build(scope, self.files.for_checks)
        except InputError as error:
            raise error.at(template.place) from None
        if check is None:
            return None
        if varies:
            demand = {k: v for k, v in template.written.items() if k not in _NO_DEMAND}
            data = {name: scope.get(name) for name in template.names - BUILT_IN}
            check = replace(check, key=digest([demand, data]))
        source = template if template.names & PER_RUN else None
        return replace(check, shared=shared, written=template.written, source=source)
