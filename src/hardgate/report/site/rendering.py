"""The site's Jinja templates, which escape every value."""

import json
import re
from functools import cache, lru_cache, partial
from typing import Any

import jinja2

from hardgate.clients.files import shipped
from hardgate.decision import figures
from hardgate.decision.metrics import meaning
from hardgate.messages import Argument, Message, current_language
from hardgate.model import codec
from hardgate.model.report import Metric
from hardgate.model.values import Json, as_text, clip, to_json
from hardgate.report.site import links
from hardgate.report.site.series import run_title
from hardgate.report.suite_tables import figure

# Controls, marks that reorder the text around them, and what UTF-8 or YAML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
# Chinese is written without spaces, so any of its characters or marks may stand beside a name.
_CHINESE = "\u2014\u2018-\u201d\u2026\u3000-\u303f\u3400-\u9fff\uff00-\uffef"
_NAME_IN_BACKTICKS = re.compile(
    rf"(?<![^\s({_CHINESE}])`([^`\n]{{1,200}})`(?![^\s.,:;){_CHINESE}])"
)


def visible(text: str) -> str:
    """With each unprintable character spelled out, so that a difference in one can be seen."""
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def interval(metric: Metric) -> str:
    return "–".join(figures.show(end, metric.unit) for end in metric.interval or ())


def data_file(name: str, value: Json) -> tuple[str, bytes]:
    """Its path and content. It is a script, because a page opened from a folder may not fetch."""
    return f"data/{name}.js", b"hardgate.receive(%b,%b);\n" % (codec.dump(name), codec.dump(value))


def render(template: str, **values: Any) -> str:
    return visible(_templates(current_language()).get_template(template).render(values))


def call_macro(template: str, macro: str, **values: Any) -> str:
    """Faster than `render`, for what is made thousands of times."""
    module = _templates(current_language()).get_template(template).module
    return visible(getattr(module, macro)(**values))


@cache
def _templates(language: str) -> jinja2.Environment:
    """One for each language, as a template keeps the words that it has looked up."""

    # Each of thousands of cards asks for the same few labels.
    @lru_cache(typed=True)
    def say(message_id: str, /, **arguments: Argument) -> str:
        return Message(message_id, **arguments).render(language)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("site") / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        _=say,
        meaning=meaning,
        figure=figure,
        interval=interval,
        links=links,
        run_title=run_title,
        show=figures.show,
        show_change=figures.difference,
        show_size=partial(figures.difference, signed=False),
    )
    templates.filters.update(
        text=_text,
        as_text=as_text,
        clip=clip,
        as_json=_as_json,
        split_at_names=_NAME_IN_BACKTICKS.split,
    )
    return templates


def _text(message: Message | None) -> str:
    """Empty also for a message that was stored as text alone, and so is withheld whole."""
    return "" if message is None else str(message)


def _as_json(value: Json, limit: int = 600) -> str:
    """Text is quoted, to tell "1" from 1, but not escaped: it is often JSON itself."""
    return clip(f'"{value}"' if isinstance(value, str) else to_json(value), limit)
