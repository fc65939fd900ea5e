"""Finds a Python function, and all that it uses of its project. Layout, comments, and a prompt or
a solver in the same file are left out."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.model.values import digest_bytes

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_Import = tuple[Path, str | None]
"""The project's file that a name comes from, and its name there. None is the whole module."""
_Seen = set[tuple[Path, str]]


class _Module(NamedTuple):
    statements: dict[str, list[ast.stmt]]
    """The top-level statements that bind or change each name."""
    imports: dict[str, _Import]
    nodes: list[ast.AST]
    unparsed: str = ""
    """Its text, where this Python cannot parse it. It may be written for a newer one."""


class PythonCode:
    def __init__(
        self, folders: Sequence[Path], first_file: Callable[[Iterable[Path]], Path | None]
    ) -> None:
        """`first_file` gives the first of some paths that is a file of the project."""
        self._folders, self._first_file = folders, first_file
        self._modules: dict[Path, _Module] = {}

    def function(self, files: Iterable[Path], name: str) -> Iterator[str]:
        """Its statements, and the digests of the data files that they name."""
        waiting = [path for path in files if path.suffix == ".py"]
        for path in waiting:
            statements, imports, nodes, unparsed = self._module(path)
            if unparsed and name in unparsed:
                yield unparsed
            inner = [n for n in nodes if isinstance(n, _DEFINITIONS) and n.name == name]
            if name in statements or inner:
                yield from self._texts(path, statements.get(name, inner), {(path, name)})
                return
            waiting += sorted({file for file, _ in imports.values()} - set(waiting))

    def arguments(self, path: Path, caller: str, callee: str) -> Iterator[str]:
        """In the function `caller` where that makes the call, and otherwise in the whole file."""
        statements, _, nodes, _ = self._module(path)
        inside = [node for each in statements.get(caller, ()) for node in ast.walk(each)]
        calls = _calls(inside, callee) or _calls(nodes, callee)
        given = (a for call in calls for a in (*call.args, *(k.value for k in call.keywords)))
        roots: list[ast.AST] = [each for each in given if not _is_literal(each)]
        assignments = [node for node in inside if isinstance(node, ast.Assign | ast.AnnAssign)]
        for root in roots:
            names = {node.id for node in ast.walk(root) if isinstance(node, ast.Name)}
            roots += (a for a in assignments if a not in roots and names & set(_bound_by(a)))
        return self._texts(path, roots, set())

    def _used(self, path: Path, name: str, seen: _Seen) -> Iterator[str]:
        if (path, name) not in seen:
            seen.add((path, name))
            statements, imports, _, unparsed = self._module(path)
            if unparsed:
                yield unparsed
            file, own_name = imports.get(name, (path, None))
            yield from self._used(file, own_name, seen) if own_name else ()
            yield from self._texts(path, statements.get(name, ()), seen)

    def _texts(self, path: Path, roots: Iterable[ast.AST], seen: _Seen) -> Iterator[str]:
        imports = self._module(path).imports
        for root in roots:
            yield ast.unparse(root)
            own = _local_names(root)
            for node in ast.walk(root):
                if isinstance(node, ast.Name):
                    yield from () if node.id in own else self._used(path, node.id, seen)
                elif isinstance(node, ast.Attribute) and (of := ast.unparse(node.value)) in imports:
                    yield from self._used(imports[of][0], node.attr, seen)
                elif file := self._data_file(node, path):
                    yield digest_bytes(file.read_bytes())

    def _data_file(self, node: ast.AST, module: Path) -> Path | None:
        """Its path may be put together, as in `HERE / "data" / "answers.json"`."""
        if name := "/".join(_path_parts(node)):
            folders = (module.parent, module.parent.parent, *self._folders)
            return self._first_file(folder / name for folder in folders)
        return None

    def _module(self, path: Path) -> _Module:
        if path not in self._modules:
            module = self._modules[path] = _Module({}, {}, [])
            try:
                tree = _without_docstrings(ast.parse(path.read_bytes()))
                module.nodes.extend(ast.walk(tree))
                for statement in tree.body:
                    for name in set(_bound_by(statement)):
                        module.statements.setdefault(name, []).append(statement)
                for node in module.nodes:
                    module.imports.update(self._imported(node, path.parent))
            except (SyntaxError, ValueError, RecursionError):
                self._modules[path] = _Module({}, {}, [], path.read_text("utf-8", "replace"))
        return self._modules[path]

    def _imported(self, node: ast.AST, folder: Path) -> Iterator[tuple[str, _Import]]:
        if isinstance(node, ast.Import):
            for alias in node.names:
                if file := self._module_file(alias.name, folder, 0):
                    yield alias.asname or alias.name, (file, None)
        elif isinstance(node, ast.ImportFrom):
            parent = node.module or ""
            package = self._module_file(parent, folder, node.level)
            for alias in node.names:
                if file := self._module_file(f"{parent}.{alias.name}", folder, node.level):
                    yield alias.asname or alias.name, (file, None)
                elif package and alias.name == "*":
                    yield from ((n, (package, n)) for n in self._module(package).statements)
                elif package:
                    yield alias.asname or alias.name, (package, alias.name)

    def _module_file(self, dotted: str, folder: Path, level: int) -> Path | None:
        starts = [folder.joinpath(*[".."] * (level - 1))] if level else [folder, *self._folders]
        places = (start.joinpath(*dotted.split(".")) for start in starts)
        return self._first_file(f for p in places for f in (Path(f"{p}.py"), p / "__init__.py"))


def _calls(nodes: Iterable[ast.AST], callee: str) -> list[ast.Call]:
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == callee]


def _is_literal(node: ast.AST) -> bool:
    return not any(isinstance(each, ast.Name | ast.Lambda) for each in ast.walk(node))


def _local_names(root: ast.AST) -> set[str]:
    """They hide the module's names, but for those in a function's defaults and decorators."""
    if not isinstance(root, ast.FunctionDef | ast.AsyncFunctionDef):
        return set()
    nodes, outside = list(ast.walk(root)), [root.args, *root.decorator_list]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return own - {n.id for part in outside for n in ast.walk(part) if isinstance(n, ast.Name)}


def _path_parts(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        yield from (*_path_parts(node.left), *_path_parts(node.right))
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("join", "path", "Path")):
        yield from (part for argument in node.args for part in _path_parts(argument))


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
            if isinstance(node, _DEFINITIONS):
                yield node.name
            # `ALIASES[key] = ...` and `ALIASES.append(...)` change it too.
            elif isinstance(node, ast.Expr) or isinstance(getattr(node, "ctx", None), ast.Store):
                yield from (each.id for each in ast.walk(node) if isinstance(each, ast.Name))


def _without_docstrings(module: ast.Module) -> ast.Module:
    for node in ast.walk(module):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return module
