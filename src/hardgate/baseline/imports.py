"""Finds the files that a Python module imports, without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path


def imported_files(module: str, files: Iterable[Path]) -> list[Path]:
    """Of `files`, the module's own and all that it imports, directly or through one another."""
    by_name: defaultdict[str, list[Path]] = defaultdict(list)
    for path in (path for path in files if path.suffix == ".py"):
        parts = (path.parent if path.stem == "__init__" else path.with_suffix("")).parts
        # The import root may be any folder above it, such as src/.
        for start in range(1, len(parts)):
            if not Path(*parts[:start], "__init__.py").exists():
                by_name[".".join(parts[start:])].append(path)
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if "." in name:
            waiting.append(name.rpartition(".")[0])
        for path in set(by_name[name]) - found:
            found.add(path)
            waiting += _imports(path, name if path.stem == "__init__" else name.rpartition(".")[0])
    return sorted(found)


def _imports(path: Path, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package.rsplit(".", node.level - 1)[0] if node.level else None
                for alias in node.names:
                    yield ".".join(filter(None, (above, node.module, alias.name)))
