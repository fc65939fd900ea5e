"""A whole YAML or JSON file: a suite, a schema, a catalogue or a plan."""

from pathlib import Path

from hardgate.formats.json_files import parse_json
from hardgate.formats.text import decode, read_bytes, suffix_of
from hardgate.model.values import Json


def load_document(path: Path, shown: str, guessed: dict[str, str] | None = None) -> Json:
    """JSON where the name says so, else YAML. `guessed` is as for `decode`."""
    text = decode(read_bytes(path, shown), shown, guessed=guessed)
    if suffix_of(path.name) == "json":
        return parse_json(text, shown)
    from hardgate.formats.yaml_files import parse_yaml

    return parse_yaml(text, shown)
