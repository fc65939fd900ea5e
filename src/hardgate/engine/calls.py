"""Renders a pairing's target for one case into a call."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from hardgate.clients import environment
from hardgate.clients.partial_trees import on_disk
from hardgate.engine.jobs import Pairing
from hardgate.messages import Message
from hardgate.model.errors import InputError, refuse
from hardgate.model.limits import DEFAULT_STREAM_BYTES, DEFAULT_TIMEOUT, SETUP_TIMEOUT
from hardgate.model.observation import Call
from hardgate.model.result import Input
from hardgate.model.suite import Case, Settings
from hardgate.model.values import Json, as_text
from hardgate.templates.compiler import Scope, compile_value
from hardgate.templates.context import CaseData, ContextBuilder, TrialContext
from hardgate.templates.turns import TurnScript, in_turn
from hardgate.templates.words import words_as_values


class CallBuilder:
    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing
        suite, owner = pairing.cases, pairing.target
        conditions = {n: owner.vars[n] for n in owner.reads.condition_names & owner.vars.keys()}
        # Only a baseline borrows. Its arm is the system that the candidate's is held against.
        arms = {*owner.arm, *suite.arm} & owner.vars.keys() if owner.reads.borrow else ()
        self.vars = {**owner.vars, **suite.vars, **conditions, **{n: owner.vars[n] for n in arms}}
        self._kind, self._settings, _ = owner.target
        self.inherited = environment.inherited(self._settings.get("pass_env", ()))
        self._place, self._folder = owner.place("target"), pairing.folder
        request = {**self._settings, "setup": None}
        turns = request.pop("turns") if owner.target.converses else None
        self._script = TurnScript(turns, owner.place("target", "turns"))
        self._target = compile_value(request, self._place)
        self._contexts = ContextBuilder(suite, self._folder, pairing.code)
        self._own_ids = {case.id: case.former_id for case in owner.cases if case.former_id}
        # A var is a default for every case, unless the command itself passes it on.
        names = compile_value(self._settings.get(self._kind.name), self._place).names
        self._default_args = None if "args" in names else self.vars.get("args")

    def context(self, case: Case | None, **of_trial: Json) -> TrialContext:
        context = self._contexts.fresh(**of_trial)
        return self._data(case).with_args(context, self._default_args) if case else context

    def scope(self, case: Case, context: TrialContext) -> Scope:
        return self._data(case).for_target(context)

    def id_of(self, case: Case) -> str:
        """The baseline's target knows a renamed case by its old id."""
        return self._own_ids.get(case.id, case.id)

    def can_render(self, case: Case) -> bool:
        try:
            self.call(case, self.context(case))
        except InputError:
            return False
        return True

    def files_given(self) -> set[Path]:
        """The suite's files that the target reads or runs in some case."""
        files, words = self._contexts.files, set[str]()
        for case in self.pairing.cases.cases:
            with suppress(InputError):
                call, _ = self.call(case, self.context(case))
                words.update(call.argv)
        named = {files.locate(word) for word in words if files.is_file(word)}
        folders = (path for path in files.files_read if path.is_dir())
        return named.union(files.files_read, *(folder.rglob("*") for folder in folders))

    def messages(self, case: Case, context: TrialContext) -> list[Json]:
        """The case's turns. There are none where the target has no `turns`."""
        converses = self.pairing.target.target.converses
        return self._script.messages(self.scope(case, context)) if converses else []

    def call(
        self, case: Case, context: TrialContext, answers: Sequence[str] = ()
    ) -> tuple[Call, Input]:
        """In a conversation, that of the turn after these `answers`."""
        has_templates = not self._target.constant or "env" in case.given
        scope = self.scope(case, context) if has_templates else {}
        messages, hidden = self.messages(case, context), self.pairing.cases.hidden
        rendered = self._target.render(in_turn(scope, messages, answers) if messages else scope)
        settings = {k: v for k, v in rendered.items() if k != "setup"}
        env, stdin = settings.get("env", {}), case.given.get("stdin", settings.get("stdin"))
        if "env" in case.given:
            env = {**env, **compile_value(case.given["env"], case.place).render(scope)}
        text = None if stdin is None else as_text(stdin)
        call = self._call(settings, env, context, self.id_of(case), text)
        request = settings.get(self._kind.request_key)
        shown = Input(
            argv=call.argv,
            env={name: call.env[name] for name in env if name in call.env},
            stdin=call.stdin,
            request=words_as_values(request) if case.words else request,
            data={name: value for name, value in case.fields.items() if name not in hidden},
        )
        return call, shown

    def recording_call(self) -> Call:
        call = self._suite_call(self._kind.name, "cwd", "timeout", "max_output")
        return call if "timeout" in self._settings else replace(call, timeout=SETUP_TIMEOUT)

    def setup_calls(self) -> Iterator[Call]:
        call = self._suite_call("setup")
        commands = call.settings["setup"]
        if commands and not any(isinstance(command, list) for command in commands):
            commands = [commands]
        for command in commands:
            yield replace(call, settings={}, argv=_words(command), timeout=SETUP_TIMEOUT)

    def _data(self, case: Case) -> CaseData:
        return CaseData(case, self.vars, self.pairing.cases.hidden)

    def _suite_call(self, *keys: str) -> Call:
        """From these keys alone, and with the variables that need no case and no trial."""
        context = self.context(None)
        scope = context.scope(self.vars)
        written = {key: self._settings[key] for key in keys if key in self._settings}
        settings = compile_value(written, self._place).render(scope)
        known = scope.keys() - {"tmp", "services", "args"}
        templates = {
            n: compile_value(v, self._place) for n, v in self._settings.get("env", {}).items()
        }
        env = {name: each.render(scope) for name, each in templates.items() if each.names <= known}
        return self._call(settings, env, context)

    def _call(
        self,
        settings: Settings,
        env: Mapping[str, Json],
        context: TrialContext,
        case_id: str = "",
        stdin: str | None = None,
    ) -> Call:
        whole = environment.overlaid(self.inherited, env) if env else self.inherited
        try:
            argv = self._kind.name in settings and self._kind.argv(settings, whole, context.args)
        except InputError as error:
            raise error.at(self._place) from None
        return Call(
            case_id=case_id,
            trial=context.trial,
            settings=settings,
            argv=self._located(_words(argv or []), settings),
            env=whole,
            stdin=stdin,
            cwd=self._folder / as_text(settings["cwd"]) if "cwd" in settings else self._folder,
            root=self.pairing.code,
            fixtures=tuple(context.fixture_paths),
            timeout=self._seconds(settings.get("timeout", DEFAULT_TIMEOUT)),
            max_output=int(settings.get("max_output", DEFAULT_STREAM_BYTES)),
        )

    def _located(self, argv: tuple[str, ...], settings: Settings) -> tuple[str, ...]:
        """The kind's scripts lie beside the suite in the tree under test, wherever it starts."""
        scripts = self._kind.scripts(settings) if argv else ()

        def located(word: str, is_program: bool) -> str:
            path = os.path.join(self._folder, word)
            if word not in scripts or os.path.isabs(word):
                return word
            on_disk(Path(path), below=False)
            return path if os.path.isfile(path) or (is_program and os.sep in word) else word

        return tuple(located(word, at == 0) for at, word in enumerate(argv)) if scripts else argv

    def _seconds(self, written: Json) -> float:
        try:
            seconds = float(written)
        except (TypeError, ValueError):
            seconds = math.nan
        if not 0 < seconds < math.inf:
            message = Message("engine.bad_timeout", value=as_text(written))
            raise refuse("bad_value", message, place=self._place)
        return seconds


def _words(command: Json) -> tuple[str, ...]:
    return tuple(map(as_text, command if isinstance(command, list) else [command]))
