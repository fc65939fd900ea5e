"""A whole YAML or JSON file: a suite, a schema, a catalogue or a plan."""

from pathlib import Path

from hardgate.formats.text import read_text, suffix_of
from hardgate.model.values import Json


def load_document(path: Path, shown: str) -> Json:
    """JSON where the name says so, else YAML."""
    text = read_text(path, shown)
    if suffix_of(path.name) == "json":
        from hardgate.formats.json_files import parse_json

        return parse_json(text, shown)
    from hardgate.formats.yaml_files import parse_yaml

    return parse_yaml(text, shown)
