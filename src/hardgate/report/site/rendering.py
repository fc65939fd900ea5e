"""The site's Jinja templates, which escape every value."""

import json
import re
from functools import cache, lru_cache
from typing import Any

import jinja2

from hardgate.clients.files import shipped
from hardgate.decision import figures
from hardgate.messages import Argument, Message, current_language
from hardgate.model import codec
from hardgate.model.report import Metric
from hardgate.model.values import Json

# Controls, marks that reorder the text around them, and what UTF-8 or YAML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """With each unprintable character spelled out, so that a difference in one can be seen."""
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def interval(metric: Metric) -> str:
    ends = [figures.show(end, metric.unit) for end in metric.interval or ()]
    if metric.interval and (metric.unit == "gain" or metric.interval[0] < 0):
        # A dash beside a signed figure would read as another sign.
        return str(Message("report.range", low=ends[0], high=ends[1]))
    return "–".join(ends)


def data_file(name: str, value: Json) -> tuple[str, bytes]:
    """Its path and content. It is a script, because a page opened from a folder may not fetch."""
    return f"data/{name}.js", b"hardgate.receive(%b,%b);\n" % (codec.dump(name), codec.dump(value))


def render(template: str, **values: Any) -> str:
    return visible(_templates(current_language()).get_template(template).render(values))


def call_macro(template: str, macro: str, **values: Any) -> str:
    """Faster than `render`, for what is made thousands of times."""
    return visible(_macro(current_language(), template, macro)(**values))


@cache
def _macro(language: str, template: str, name: str) -> Any:
    return getattr(_templates(language).get_template(template).module, name)


class _Environment(jinja2.Environment):
    # A view has attributes and no items, so Jinja's slower search through both is not needed.
    getattr = staticmethod(getattr)  # type: ignore[assignment]


@cache
def _templates(language: str) -> jinja2.Environment:
    """One for each language, as a template keeps the words that it has looked up."""

    # Each of thousands of cards asks for the same few labels.
    @lru_cache(typed=True)
    def say(message_id: str, /, **arguments: Argument) -> str:
        return Message(message_id, **arguments).render(language)

    templates = _Environment(
        loader=jinja2.FileSystemLoader(shipped("site") / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["_"] = say
    return templates
