"""The site's Jinja templates, in one language. They escape every value."""

import json
import re
import tomllib
from typing import Any, Literal

import jinja2

from hardgate.clients.shipped import shipped
from hardgate.decision import figures
from hardgate.decision.metric_names import meaning, parse_name
from hardgate.model import codec
from hardgate.model.values import Json, as_text, clip, to_json
from hardgate.report.site import links
from hardgate.report.site.series import run_title

Language = Literal["en", "zh"]
# Controls, marks that reorder the text around them, and what UTF-8 or YAML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_NAME_IN_BACKTICKS = re.compile(r"(?<![^ (])`([^`\n]{1,200})`(?![^ .,:;)])")


def visible(text: str) -> str:
    """With each unprintable character spelled out, so that a difference in one can be seen."""
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def data_script(name: str, value: Json) -> bytes:
    """Data travels as a script, because a page opened from a folder may not fetch files."""
    return b"hardgate.receive(" + codec.dump(name) + b"," + codec.dump(value) + b");\n"


class Renderer:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._labels: dict[str, str] = {}
        self._meanings: dict[str, str] = {}
        if language != "en":
            with (shipped("site") / "labels" / f"{language}.toml").open("rb") as file:
                translations = tomllib.load(file)
            self._labels, self._meanings = translations["labels"], translations["metrics"]
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(shipped("site") / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            _=self.say,
            meaning=self.meaning,
            links=links,
            run_title=run_title,
            show=figures.show,
            show_change=figures.show_change,
        )
        self._templates.filters.update(
            as_text=as_text, clip=clip, as_json=_as_json, split_at_names=_NAME_IN_BACKTICKS.split
        )

    def say(self, english: str, **values: object) -> str:
        """A label. `{s}` and `{es}` are plural endings, which follow the value `n`."""
        label = self._labels.get(english, english)
        if not values:
            return label
        plural = values.get("n") != 1
        return label.format(s="s" * plural, es="es" * plural, **values)

    def meaning(self, metric: str) -> str:
        name = parse_name(metric)
        translated = self._meanings.get(name.kind)
        return translated.format(k=name.k) if translated else meaning(metric)

    def render(self, template: str, **values: Any) -> str:
        return visible(self._templates.get_template(template).render(values))

    def call(self, template: str, macro: str, **values: Any) -> str:
        """Faster than `render`, for what is made thousands of times."""
        return visible(getattr(self._templates.get_template(template).module, macro)(**values))


def _as_json(value: Json, limit: int = 600) -> str:
    """Text is quoted, to tell "1" from 1, but not escaped: it is often JSON itself."""
    return clip(f'"{value}"' if isinstance(value, str) else to_json(value), limit)
