"""Reads an agent's shell command well enough to tell which files it names. Runs nothing."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from hardgate.model.lazy_patterns import lazy_pattern

_TOKEN = lazy_pattern(
    r"""(?P<blank>[ \t\r]+|\\\n|\#[^\n]*)
      | (?P<redirect>\d*(?:<<<|<<-?|<&|>&|&>>?|>>|>\||[<>](?!\()))
      | (?P<operator>&&|\|\||[$<>]\(|[;&|()`\n])
      | (?P<word>(?>'[^']*'|"(?>[^"\\]|\\.)*+"|\\.|\$(?!\()|[^ \t\r\n;&|()<>`'"\\$])++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = lazy_pattern(r"""'([^']*)'|"((?>[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)
_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")
_VARIABLE = lazy_pattern(r"\$(?:(\w+)|\{(\w+)\})")
_BRACES = lazy_pattern(r"""([^{}'"$]*)\{([^{}'",]*,[^{}'"]*)\}([^{}'"]*)""")
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
_PREFIXES = frozenset(
    {"sudo", "env", "command", "exec", "time", "nohup", "{", "!", "if", "then", "else", "do"}
)
_DEEPEST = 4
_MOST_VALUES = 100


@dataclass(kw_only=True, slots=True)
class Step:
    """One simple command of a command line."""

    folder: str = ""
    """Where it runs, after each `cd` before it."""
    joined_by: str = ""
    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    """The files after `<`."""
    document: str = ""
    """Its here-document."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    def path(self, word: str) -> str:
        word = re.sub(r"^\$(PWD|\{PWD\})(?=/|$)", ".", word)
        return posixpath.normpath(word if word[:1] == "~" else posixpath.join(self.folder, word))

    def operands(self, valued: Sequence[str] = ()) -> list[str]:
        """Its arguments that are no options. Those in `valued` take the next word."""
        found: list[str] = []
        words = iter(self.words[1:])
        for word in words:
            if word == "--":
                found.extend(rest for rest in words if rest != "-")
            elif word in valued:
                next(words, None)
            elif word and word[0] not in "-+":
                found.append(word)
        return found


def unwrapped(command: str | Sequence[str]) -> str:
    """The script of `bash -lc SCRIPT`; any other command as one line."""
    if not isinstance(command, str):
        return _script(command) or shlex.join(command)
    parsed = list(_split(command))
    if len(parsed) == 1 and len(parsed[0].words) == 3:
        return _script(parsed[0].words) or command
    return command


def steps(command: str, folder: str = "", depth: int = 0) -> list[Step]:
    """The last step has no words: its `folder` is where the shell is left."""
    found: list[Step] = []
    outer: list[str] = []
    variables: dict[str, list[str]] = {}
    for step in _split(command):
        if step.joined_by.endswith("("):
            outer.append(folder)
        elif step.joined_by == ")" and outer:
            folder = outer.pop()
        step.folder = folder
        if len(step.words) == 1 and _ASSIGNMENT.match(step.words[0]):
            name, _, value = step.words[0].partition("=")
            variables[name] = [value]
        _drop_prefixes(step.words)
        step.words = [each for word in step.words for each in _substituted(word, variables)]
        script = _script(step.words)
        if script and depth < _DEEPEST:
            found.extend(steps(script, folder, depth + 1)[:-1])
        elif step.program in ("cd", "pushd"):
            folder = step.path(next(iter(step.operands()), "~"))
        elif step.program == "for" and step.words[2:3] == ["in"]:
            variables[step.words[1]] = step.words[3:_MOST_VALUES]
        elif step.words or step.inputs:
            found.append(step)
    return [*found, Step(folder=folder)]


def _substituted(word: str, variables: dict[str, list[str]]) -> list[str]:
    """A loop's variable stands for all of its values at once."""
    found = _VARIABLE.search(word)
    values = variables.get(found[1] or found[2]) if found else None
    return [word.replace(found[0], value) for value in values] if found and values else [word]


def _drop_prefixes(words: list[str]) -> None:
    while words:
        if words[0] in _PREFIXES or _ASSIGNMENT.match(words[0]):
            del words[0]
        elif words[0] == "timeout":
            del words[:2]
        else:
            return


def _script(words: Sequence[str]) -> str | None:
    if words and posixpath.basename(words[0]) in _SHELLS:
        for option, script in pairwise(words):
            if re.fullmatch(r"-[a-z]*c", option):
                return script
    return None


def _split(command: str) -> Iterator[Step]:
    found = [Step()]
    waiting: list[tuple[Step, str]] = []
    redirect, position = "", 0
    while token := _TOKEN.search(command, position):
        text, position = token.group(), token.end()
        if token.lastgroup == "redirect":
            redirect = text.lstrip("0123456789")
        elif token.lastgroup == "operator":
            while text == "\n" and waiting:
                step, end = waiting.pop(0)
                step.document, position = _document(command, position, end)
            found.append(Step(joined_by=text))
        elif token.lastgroup == "word":
            word = _QUOTED.sub(_unquote, text)
            if redirect == "<":
                found[-1].inputs.append(word)
            elif redirect in ("<<", "<<-"):
                waiting.append((found[-1], word))
            elif not redirect:
                found[-1].words += _alternatives(text) or [word]
            redirect = ""
    return iter(found)


def _alternatives(word: str) -> list[str]:
    """Of `docs/{a,b}.md`."""
    found = _BRACES.fullmatch(word)
    return [found[1] + choice + found[3] for choice in found[2].split(",")] if found else []


def _document(command: str, start: int, end: str) -> tuple[str, int]:
    closing = re.compile(rf"^\t*{re.escape(end)}$", re.MULTILINE).search(command, start)
    if closing is None:
        return command[start:], len(command)
    return command[start : closing.start()], closing.end()


def _unquote(quoted: re.Match[str]) -> str:
    single, double, escaped = quoted.groups()
    if double is not None:
        return re.sub(r'\\([$`"\\])', r"\1", double)
    return str(escaped if single is None else single)
