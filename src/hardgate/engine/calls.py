"""Renders a target's settings for one case into a call."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from hardgate.clients import environment
from hardgate.model.errors import InputError, refuse
from hardgate.model.limits import DEFAULT_STREAM_BYTES, DEFAULT_TIMEOUT, SETUP_TIMEOUT
from hardgate.model.observation import Call
from hardgate.model.result import Input
from hardgate.model.suite import Case, Suite
from hardgate.model.values import FixturePath, Json, as_text
from hardgate.templates import context as names
from hardgate.templates.compiler import Scope, compile_value
from hardgate.templates.suite_files import SuiteFiles

_WITHOUT_REQUEST = ("command", "worker", "python", "recorded")


class Fixtures:
    """The template function `fixture`, which remembers the paths that it gave."""

    def __init__(self, material: SuiteFiles) -> None:
        self._material = material
        self.paths: list[str] = []

    def __call__(self, name: Json) -> str:
        self.paths.append(FixturePath(self._material.locate(as_text(name))))
        return self.paths[-1]


class Calls:
    """`suite` gives the cases and their data files; `code` the `target` and the tree under test."""

    def __init__(self, suite: Suite, code: Suite) -> None:
        self.suite, self.code = suite, code
        self.material = SuiteFiles(suite.folder, suite.root, suite.borrow)
        own_conditions = {name: code.vars[name] for name in code.condition_names & code.vars.keys()}
        self.vars = {**code.vars, **suite.vars, **own_conditions}
        self.inherited = environment.inherited(code.target.get("pass_env", ()))
        self._hidden = suite.hidden
        self._folder = code.folder
        settings = {key: value for key, value in code.target.items() if key != "setup"}
        self._target = compile_value(settings, code.place("target"))
        self._built_in = {
            "root": str(code.root),
            "read": lambda name: self.material.text(as_text(name)),
            "source": names.source_reader(code.folder, code.root),
            "args": [],
            "trial": 0,
            "attempt": 0,
            "feedback": "",
            "tmp": names.TMP,
            "services": names.stand_in_services(suite.services),
        }

    def scope(self, case: Case | None, **of_trial: Json) -> dict[str, Json]:
        """What the target's templates can read. A user's field wins over a built-in name."""
        data = names.visible_data(case, self.vars, self._hidden) if case else self.vars
        scope = {**self._built_in, "fixture": Fixtures(self.material), **of_trial, **data}
        if case and case.given.get("args"):
            scope["args"] = names.rendered_args(case.given["args"], scope, case.place)
        return scope

    def can_render(self, case: Case) -> bool:
        try:
            self.call(case, self.scope(case), 0)
        except InputError:
            return False
        return True

    def call(self, case: Case, scope: Scope, trial: int) -> tuple[Call, Input]:
        settings = self._target.render(scope)
        own = case.given.get("env")
        env = {
            **settings.get("env", {}),
            **(compile_value(own, case.place).render(scope) if own else {}),
        }
        stdin = case.given.get("stdin", settings.get("stdin"))
        args = scope["args"] if self.code.kind == "command" else []
        call = self._call(case.id, trial, settings, env, scope, args, stdin)
        shown = Input(
            argv=call.argv,
            env={name: call.env[name] for name in env if name in call.env},
            stdin=call.stdin,
            request=settings.get("input" if self.code.kind in _WITHOUT_REQUEST else self.code.kind),
            data={name: value for name, value in case.fields.items() if name not in self._hidden},
        )
        return call, shown

    def recording_call(self) -> Call:
        scope = self.scope(None)
        call = self._call(
            "", 0, self._once(scope, "recorded"), self._suite_env(scope), scope, [], None
        )
        return call if "timeout" in self.code.target else replace(call, timeout=SETUP_TIMEOUT)

    def setup_calls(self) -> Iterator[Call]:
        scope = self.scope(None)
        commands = self._once(scope, "setup").get("setup", [])
        if not any(isinstance(command, list) for command in commands):
            commands = [commands] if commands else []
        for command in commands:
            call = self._call("", 0, {}, self._suite_env(scope), scope, [], None)
            yield replace(call, argv=_words(command), timeout=SETUP_TIMEOUT)

    def _once(self, scope: Scope, key: str) -> dict[str, Json]:
        keys = (key, "cwd", "timeout", "max_output") if key == "recorded" else (key,)
        written = {name: self.code.target[name] for name in keys if name in self.code.target}
        return dict(compile_value(written, self.code.place("target")).render(scope))

    def _suite_env(self, scope: Scope) -> dict[str, Json]:
        """The target's variables that need no case and no trial."""
        known = scope.keys() - {"tmp", "services", "args"}
        place = self.code.place("target")
        templates = {n: compile_value(v, place) for n, v in self.code.target.get("env", {}).items()}
        return {name: t.render(scope) for name, t in templates.items() if t.names <= known}

    def _call(
        self,
        case_id: str,
        trial: int,
        settings: Mapping[str, Json],
        env: Mapping[str, Json],
        scope: Scope,
        args: list[str],
        stdin: Json,
    ) -> Call:
        whole = environment.overlaid(self.inherited, env) if env else self.inherited
        return Call(
            case_id=case_id,
            trial=trial,
            settings=settings,
            argv=(*self._program(settings, whole), *args),
            env=whole,
            stdin=None if stdin is None else as_text(stdin),
            cwd=self._folder / as_text(settings["cwd"]) if "cwd" in settings else self._folder,
            root=self.code.root,
            fixtures=tuple(getattr(scope["fixture"], "paths", ())),
            timeout=self._seconds(settings.get("timeout", DEFAULT_TIMEOUT)),
            max_output=int(settings.get("max_output", DEFAULT_STREAM_BYTES)),
        )

    def _program(self, settings: Mapping[str, Json], env: Mapping[str, str]) -> tuple[str, ...]:
        if "python" in settings:
            return (
                as_text(settings.get("interpreter") or environment.users_python(env.get("PATH"))),
            )
        if "recorded" in settings:
            return _words(settings["recorded"].get("command", []))
        written = settings.get("command", settings.get("worker"))
        if written is not None and not _words(written):
            place = self.code.place("target")
            raise refuse("bad_target", "The command is empty.", "Name a program.", place)
        return _words(written or [])

    def _seconds(self, written: Json) -> float:
        try:
            seconds = float(written)
        except (TypeError, ValueError):
            seconds = math.nan
        if not 0 < seconds < math.inf:
            message = f"`timeout` cannot be `{as_text(written)}`."
            raise refuse(
                "bad_value", message, "Give a number of seconds.", self.code.place("target")
            )
        return seconds


def _words(command: Json) -> tuple[str, ...]:
    return tuple(map(as_text, command if isinstance(command, list) else [command]))
