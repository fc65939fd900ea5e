"""The project in which a tool ran. A log names the code that grades, and does not hold it."""

import ast
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.model.values import Json, digest, digest_bytes

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)


class _Module(NamedTuple):
    statements: dict[str, list[ast.stmt]]
    """The top-level statements that bind or change each name."""
    imports: dict[str, tuple[Path, str | None]]
    """The project's file that a name comes from, and its name there. None is the whole module."""


class Project:
    def __init__(self, root: Path, folders: Sequence[Path]) -> None:
        """`folders` are those from which the tool reads a relative path."""
        self._root, self._folders = root.resolve(), folders
        self._spellings = sorted({f"{root}/", f"{self._root}/"}, key=len, reverse=True)
        self._modules: dict[Path, _Module] = {}
        self._digests: dict[tuple[str, str | None], str | None] = {}

    def relative(self, value: Json) -> Json:
        """Without the path of the tree, which is another on the baseline."""
        if isinstance(value, str):
            for spelling in self._spellings:
                value = value.replace(spelling, "")
        elif isinstance(value, list):
            return [self.relative(item) for item in value]
        elif isinstance(value, dict):
            return {key: self.relative(item) for key, item in value.items()}
        return value

    def find(self, name: str) -> Path | None:
        return self._first_file(folder / name for folder in self._folders)

    def file_digest(self, name: str, function: str | None = None) -> str | None:
        """Of a file of the project. In Python, of the function alone where one is named."""
        if (name, function) not in self._digests:
            found = None
            if path := self.find(name):
                found = self.function_digest([path], function) if function else None
                found = found or digest_bytes(path.read_bytes())[:8]
            self._digests[name, function] = found
        return self._digests[name, function]

    def function_digest(self, files: Iterable[Path], name: str) -> str | None:
        """Of a function in these files, or in those that they import, with all that it uses of the
        project. Layout, comments, and a prompt or a solver in the same file do not count."""
        waiting = [path for path in files if path.suffix == ".py"]
        for path in waiting:
            module = self._module(path)
            if name in module.statements:
                return digest(sorted(set(self._used(path, name, set()))))[:8]
            waiting += {file for file, _ in module.imports.values()} - set(waiting)
        return None

    def _used(self, path: Path, name: str, seen: set[tuple[Path, str]]) -> Iterator[str]:
        if (path, name) in seen:
            return
        seen.add((path, name))
        statements, imports = self._module(path)
        file, own_name = imports.get(name, (path, None))
        if own_name:
            yield from self._used(file, own_name, seen)
        for statement in statements.get(name, ()):
            yield ast.unparse(statement)
            for node in ast.walk(statement):
                if isinstance(node, ast.Name):
                    yield from self._used(path, node.id, seen)
                elif (
                    isinstance(node, ast.Attribute)
                    and (owner := ast.unparse(node.value)) in imports
                ):
                    yield from self._used(imports[owner][0], node.attr, seen)

    def _module(self, path: Path) -> _Module:
        if path not in self._modules:
            module = self._modules[path] = _Module({}, {})
            with suppress(SyntaxError, ValueError, RecursionError):
                for statement in _without_docstrings(ast.parse(path.read_bytes())).body:
                    for name in _bound_by(statement):
                        module.statements.setdefault(name, []).append(statement)
                    module.imports.update(self._imported(statement, path.parent))
        return self._modules[path]

    def _imported(
        self, statement: ast.stmt, folder: Path
    ) -> Iterator[tuple[str, tuple[Path, str | None]]]:
        for node in ast.walk(statement):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    if file := self._module_file(alias.name, folder, 0):
                        yield alias.asname or alias.name, (file, None)
            elif isinstance(node, ast.ImportFrom):
                package = self._module_file(node.module or "", folder, node.level)
                for alias in node.names:
                    name = alias.asname or alias.name
                    if file := self._module_file(
                        f"{node.module or ''}.{alias.name}", folder, node.level
                    ):
                        yield name, (file, None)
                    elif package:
                        names = self._module(package).statements if name == "*" else {name: []}
                        yield from ((n, (package, n if name == "*" else alias.name)) for n in names)

    def _module_file(self, dotted: str, folder: Path, level: int) -> Path | None:
        starts = [folder, *self._folders, self._root, self._root / "src"]
        if level:
            starts = [folder.joinpath(*[".."] * (level - 1))]
        places = (start.joinpath(*dotted.split(".")) for start in starts)
        return self._first_file(f for p in places for f in (Path(f"{p}.py"), p / "__init__.py"))

    def _first_file(self, paths: Iterable[Path]) -> Path | None:
        """An installed package is not the project's, even in an environment inside it."""
        found = (path.resolve() for path in paths if os.path.isfile(path))
        own = (p for p in found if p.is_relative_to(self._root) and "site-packages" not in p.parts)
        return next(own, None)


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    """A function may be registered under another name, as in `@scorer(name="close")`."""
    if isinstance(statement, _DEFINITIONS):
        yield statement.name
        calls = (each for each in statement.decorator_list if isinstance(each, ast.Call))
        for given in (keyword for call in calls for keyword in call.keywords):
            if given.arg == "name" and isinstance(given.value, ast.Constant):
                yield str(given.value.value)
    elif not ast.unparse(statement).startswith("if __name__ =="):
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id
            elif isinstance(node, _DEFINITIONS):
                yield node.name


def _without_docstrings(module: ast.Module) -> ast.Module:
    for node in ast.walk(module):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return module
