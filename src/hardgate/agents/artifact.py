"""Takes the code out of an answer, saves it once, and notices if the saved file changes."""

import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hardgate.clients.files import safe_name
from hardgate.clients.processes import encode
from hardgate.clients.reasoning import split_reasoning
from hardgate.formats.fences import fenced_blocks, is_json, json_pieces
from hardgate.messages import Message, Name
from hardgate.model.errors import MessageError
from hardgate.model.limits import DEFAULT_STREAM_BYTES, PATTERN_SECONDS
from hardgate.model.observation import Artifact, Fault, Observation
from hardgate.model.values import Json, as_text

_NOT_CODE = frozenset(
    {"sh", "bash", "shell", "zsh", "console", "text", "txt", "plaintext", "output", "log"}
)
"""Fences in these languages mostly show how to run the code, or what it prints."""


def freeze(
    observation: Observation,
    settings: Mapping[str, Json],
    *,
    case_id: str,
    file_name: Callable[[str | None], str | None],
    run_folder: Path,
    folder: str,
    mask: Callable[[str], str],
    keep: bool,
    tmp: Path | None = None,
) -> Observation:
    """An answer that is not what was asked for fails its case, as a `crash`."""
    if observation.fault:
        return observation
    extract, pattern, source = (settings.get(key) for key in ("extract", "name", "from"))
    name = problem = extracted = None
    try:
        text = observation.text if source is None else _read_written(Name(as_text(source)), tmp)
    except MessageError as error:
        return replace(observation, fault="crash", error=error.message)
    try:
        if source is None and extract in ("code", "json"):
            said = split_reasoning(text, observation.reasoning or "", prompted=True)
            observation = replace(observation, reasoning=said.reasoning or None)
            if said.only_reasons:
                raise MessageError(Message("clients.only_reasoning"))
            text = said.answer
        if extract == "code":
            text = _code(text, pattern)
        elif extract == "json":
            extracted = _json(text)
            text = extracted or text
        if pattern is not None and (name := _captured(pattern, text)) is None:
            raise MessageError(Message("agents.artifact.no_match", pattern=pattern))
    except MessageError as error:
        problem = error.message
    # An answer that has no name is kept all the same: it is the evidence of the failure.
    wanted = None if problem else file_name(name) or (source and Path(as_text(source)).name)
    suffix = ".json" if extracted else ".txt"
    file = safe_name(mask(wanted or f"{name or case_id}{suffix}"))
    content = encode(mask(text))
    artifact = Artifact(
        text=text,
        name=name,
        file=file,
        path=_save(content, run_folder, folder, mask(case_id), file) if keep else None,
        digest=hashlib.sha256(content).hexdigest(),
    )
    fault: Fault | None = "crash" if problem else None
    return replace(observation, artifact=artifact, extracted=extracted, fault=fault, error=problem)


def copy_artifacts(
    earlier: Path, run_folder: Path, folder: str, mask: Callable[[str], str]
) -> None:
    """From `folder` of an earlier run. A file that holds what is now a secret is left behind."""
    for path in filter(Path.is_file, (earlier / folder).rglob("*")):
        name, content = path.relative_to(earlier), path.read_bytes()
        if all(mask(text) == text for text in (str(name), content.decode("utf-8", "replace"))):
            (run_folder / name).parent.mkdir(parents=True, exist_ok=True)
            (run_folder / name).write_bytes(content)


def changed_artifacts(run_folder: Path, artifacts: Iterable[Artifact]) -> list[str]:
    """The paths of the frozen files that no longer hold what was saved."""
    return [a.path for a in artifacts if a.path and _digest(run_folder / a.path) != a.digest]


def _digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    except OSError:
        return None


def _code(answer: str, pattern: str | None) -> str:
    blocks = sorted(fenced_blocks(answer), key=lambda block: block.language in _NOT_CODE)
    named = (block for block in blocks if pattern and _captured(pattern, block.text) is not None)
    return next(named, blocks[0]).text if blocks else answer


def _json(answer: str) -> str | None:
    if is_json(answer):
        return answer
    for block in fenced_blocks(answer):
        if block.language == "json":
            return block.text if is_json(block.text) else None
    # Prose may quote the format before it answers, and cite `[1]` after.
    pieces = list(json_pieces(answer))
    objects = [piece for piece in pieces if "{" in piece]
    return objects[-1] if objects else max(pieces, key=len, default=None)


def _captured(pattern: str, text: str) -> str | None:
    """The first group that took part in the first match, else the whole match."""
    import regex

    try:
        found = regex.search(pattern, text, regex.MULTILINE, timeout=PATTERN_SECONDS)
    except (regex.error, TimeoutError) as error:
        raise MessageError(Message("agents.artifact.bad_pattern", cause=str(error))) from None
    if found is None:
        return None
    return str(next((group for group in found.groups() if group is not None), found[0])) or None


def _read_written(name: Name, tmp: Path | None) -> str:
    """The file that the agent was to write in its folder."""
    if tmp is None:
        raise MessageError(Message("agents.artifact.needs_tmp"))
    try:
        path = (tmp / name).resolve()
        if not path.is_relative_to(tmp.resolve()):
            raise MessageError(Message("agents.artifact.outside", file=name))
        # The listing tells `Main.java` from `main.java` where the file system does not.
        beside = sorted(os.listdir(path.parent)) if path.parent.is_dir() else []
        if path.name not in beside or not path.is_file():
            key = "agents.artifact.not_written" if beside else "agents.artifact.empty_folder"
            raise MessageError(Message(key, file=name, found=beside[:10]))
        if path.stat().st_size > DEFAULT_STREAM_BYTES:
            message = Message("agents.artifact.too_large", file=name, limit=DEFAULT_STREAM_BYTES)
            raise MessageError(message)
        return path.read_bytes().decode("utf-8", "replace")
    except (OSError, ValueError, RuntimeError) as error:
        message = Message("agents.artifact.unreadable", file=name, cause=str(error))
        raise MessageError(message) from None


def _save(content: bytes, run_folder: Path, folder: str, case_id: str, file: str) -> str:
    """Never overwrites: where the name is taken, the file goes in a folder named for its case."""
    own = f"{folder}/{safe_name(case_id)}"
    places = itertools.chain((folder, own), (f"{own}-{n}" for n in itertools.count(2)))
    (run_folder / folder).mkdir(parents=True, exist_ok=True)
    while True:
        path = f"{next(places)}/{file}"
        try:
            (run_folder / path).parent.mkdir(exist_ok=True)
            descriptor = os.open(run_folder / path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444)
        except FileExistsError:
            continue
        with open(descriptor, "wb") as saved:
            saved.write(content)
        return path
