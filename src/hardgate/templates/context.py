"""What templates can read: the runner's state in one trial, and the user's data of one case.

The two never share a dictionary. A template sees the user's data in front of the runner's, so a
field may have any name, and the runner reads its own state from the `TrialContext` alone.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.model.errors import Doubts
from hardgate.model.suite import Case, Suite
from hardgate.model.values import FixturePath, Json, as_text
from hardgate.templates.compiler import Scope, compile_value
from hardgate.templates.suite_files import SuiteFiles

TMP, ROOT = "<tmp>", "<root>"
PER_TRIAL = frozenset({"trial", "attempt", "feedback", "source"})
"""Names whose value is not part of a case's meaning, and may change what a template says."""
PER_RUN = PER_TRIAL | {"tmp", "root", "fixture", "services", "artifact"}
"""Names whose real value is known only when a trial runs."""
ANSWERS = frozenset({"expected", "checks", "forbidden_claims"})


class TrialContext(NamedTuple):
    """The defaults are the stand-ins for what only a running trial knows."""

    fixture: Callable[[Json], str]
    read: Callable[[Json], str]
    source: Callable[[Json], str]
    services: Mapping[str, Mapping[str, Json]]
    root: str = ROOT
    tmp: str = TMP
    trial: int = 0
    attempt: int = 0
    feedback: str = ""
    args: Sequence[str] = []
    fixture_paths: Sequence[str] = ()
    """Those that `fixture` has given in this trial. No template reads this."""

    def scope(self, *data: Json) -> Scope:
        """Of the mappings in `data`, the first that has a name wins."""
        return ChainMap(*data, dict(zip(_READABLE, self, strict=False)))


_READABLE = TrialContext._fields[:-1]
"""All but `fixture_paths`, which must stay the last field."""
BUILT_IN = frozenset(_READABLE)


class ContextBuilder:
    """Makes the contexts of a suite's trials on the tree at `root`, where it lies in `folder`."""

    def __init__(self, suite: Suite, folder: Path, root: Path) -> None:
        self.files = SuiteFiles(suite.folder, suite.root, suite.reads.borrow)
        self._known: dict[str, Json] = {
            "source": source_reader(folder, root),
            "services": stand_in_services(suite.services),
            "root": str(root),
        }

    def fresh(self, **state: Json) -> TrialContext:
        return TrialContext(**(self._known | self._file_functions() | state))

    def with_own_files(self, context: TrialContext) -> TrialContext:
        return context._replace(**self._file_functions())

    def _file_functions(self) -> dict[str, Json]:
        paths: list[str] = []

        def fixture(name: Json) -> str:
            paths.append(FixturePath(self.files.locate(as_text(name))))
            return paths[-1]

        return {
            "fixture": fixture,
            "read": lambda name: self.files.text(as_text(name)),
            "fixture_paths": paths,
        }


class CaseData(NamedTuple):
    case: Case
    vars: Mapping[str, Json]
    hidden: frozenset[str]

    def for_target(self, context: TrialContext) -> Scope:
        return context.scope(self._visible(context))

    def for_checks(self, context: TrialContext, artifact: Json) -> Scope:
        """What checks, `artifact` and `verify` may read."""
        own = (self.case.words, self.case.answers, self.case.fields, self.vars)
        return context.scope(*own, self._visible(context), {"artifact": artifact})

    def with_args(self, context: TrialContext, default: Json = None) -> TrialContext:
        """With the words that the case adds to the command."""
        args = default
        if written := self.case.given.get("args"):
            args = compile_value(written, self.case.place).render(self.for_target(context))
        elif args in (None, ""):
            return context
        return context._replace(args=[*map(as_text, args if isinstance(args, list) else [args])])

    def _visible(self, context: TrialContext) -> dict[str, Json]:
        case = self.case
        data = {**self.vars, **case.fields, "id": case.own_id, "tags": list(case.tags)}
        for name in case.words.keys() & case.fields.keys():
            data[name] = case.words[name]
        for name in ("category", "scenario", "layer"):
            if (label := getattr(case, name)) is not None:
                data[name] = label
        if "stdin" in case.given:
            data["stdin"] = case.given["stdin"]
        # A case's own `args`, once rendered, win over a var of that name.
        for name in (*self.hidden, "args") if context.args else self.hidden:
            data.pop(name, None)
        return data


def stand_in_services(services: Iterable[str]) -> dict[str, Json]:
    return {name: {"url": f"http://<{name}>", "host": "127.0.0.1", "port": 1} for name in services}


def source_reader(
    folder: Path, root: Path, doubts: Doubts | None = None, read: set[Path] | None = None
) -> Callable[[Json], str]:
    """`source(path)`: from the suite's folder in the tree under test, else from its root."""
    beside, top = SuiteFiles(folder, root), SuiteFiles(root, root)
    beside.doubts = top.doubts = {} if doubts is None else doubts
    beside.files_read = top.files_read = set() if read is None else read

    def source(path: Json) -> str:
        name = as_text(path)
        return (top if top.is_file(name) and not beside.is_file(name) else beside).text(name)

    return source
