"""Jinja for suites: sandboxed, strict about names, and bounded in size and steps."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, UndefinedError, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hardgate.model.errors import InputError, refuse
from hardgate.model.limits import TEMPLATE_CHARACTERS, TEMPLATE_STEPS
from hardgate.model.values import Json, Written, as_text, clip, to_json

_LARGEST_EXPONENT = 1000
_PADDING = ("center", "ljust", "rjust", "zfill", "expandtabs")
_UNDEFINED_NAME = re.compile(r"'(\w+)' is undefined")
_budget = threading.local()


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A user's key named `items` or `values` must win over the method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, dict) and not hasattr(obj, attribute):
            return self.undefined(hint=f"there is no `{attribute}` among: {', '.join(obj)}")
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and abs(right) * int(left).bit_length() > 64 * _LARGEST_EXPONENT:
            raise _too_large()
        for sequence, times in ((left, right), (right, left)):
            if operator == "*" and isinstance(sequence, str | list) and isinstance(times, int):
                _bound_size(len(as_text(sequence)) * times)
        return _bounded(super().call_binop(context, operator, left, right))

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: N805
        _step()
        if getattr(__obj, "__name__", "") in _PADDING and args and isinstance(args[0], int):
            _bound_size(args[0])
        return _bounded(super().call(__context, __obj, *args, **kwargs))


def _too_large() -> InputError:
    message = f"The template passes the limit of {TEMPLATE_CHARACTERS:,} characters."
    return refuse("limit", message, "Keep large data in a file, and pass `fixture(path)`.")


def _bound_size(size: int) -> None:
    if size > TEMPLATE_CHARACTERS:
        raise _too_large()


def _bounded(value: Any) -> Any:
    if isinstance(value, str | list):
        _bound_size(len(value))
    return value


def _step() -> None:
    _budget.steps += 1
    if _budget.steps > TEMPLATE_STEPS:
        message = f"The template passes the limit of {TEMPLATE_STEPS:,} steps."
        raise refuse("limit", message, "Move that work into a script.")


def _counted(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _step()
        yield item


def _plain(value: Any) -> Json:
    """The JSON value of what an expression gave. An undefined part raises."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if value is None or isinstance(value, str | int | float | Written):
        return value
    if isinstance(value, Mapping):
        return {as_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [_plain(item) for item in _counted(value)]
    raise TypeError("it gives a function, and no value")


_ENVIRONMENT = _Environment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    optimized=False,
    # `{#` is common in shell commands and prompts, so there are no comments.
    comment_start_string="\0{#",
    comment_end_string="#}\0",
    finalize=lambda value: as_text(_plain(value)),
)
_ENVIRONMENT.filters.update(
    tojson=lambda value: to_json(_plain(value)),
    string=lambda value: as_text(_plain(value)),
    center=lambda value, width=80: _bound_size(width) or str(value).center(width),  # type: ignore[func-returns-value]
    counted=_counted,
    bounded=_bounded,
)
del _ENVIRONMENT.globals["lipsum"]


def compile_text(
    text: str, undefined: Callable[[str, Mapping[str, Json]], InputError]
) -> tuple[Callable[[Mapping[str, Json]], Json], frozenset[str]]:
    """A function that renders the text, and the names that it reads."""
    try:
        tree = _ENVIRONMENT.parse(text)
        names = frozenset(meta.find_undeclared_variables(tree))
        evaluate = _evaluator(tree)
    except (TemplateSyntaxError, RecursionError, SyntaxError) as error:
        raise refuse(
            "bad_template",
            f"The template `{clip(text, 80)}` cannot be read: {str(error).rstrip('.')}.",
            "Mend it. For braces that are meant as text, write `{% raw %}...{% endraw %}`.",
        ) from None

    def render(scope: Mapping[str, Json]) -> Json:
        _budget.steps = 0
        try:
            return evaluate(scope)
        except InputError:
            raise
        except Exception as error:
            name = isinstance(error, UndefinedError) and _UNDEFINED_NAME.fullmatch(str(error))
            if name:
                raise undefined(name[1], scope) from None
            message = f"The template `{clip(text, 80)}` fails: {str(error).rstrip('.')}."
            raise refuse("bad_template", message, "Mend it, or the data it reads.") from None

    return render, names


def _evaluator(tree: nodes.Template) -> Callable[[Mapping[str, Json]], Json]:
    for loop in tree.find_all(nodes.For):
        loop.iter = nodes.Filter(loop.iter, "counted", [], [], None, None, lineno=loop.lineno)
    for step in tree.find_all(nodes.Assign):
        step.node = nodes.Filter(step.node, "bounded", [], [], None, None, lineno=step.lineno)
    output = tree.body[0] if len(tree.body) == 1 else None
    parts = output.nodes if isinstance(output, nodes.Output) else []
    if len(parts) == 1 and not isinstance(parts[0], nodes.TemplateData):
        assignment = nodes.Assign(nodes.Name("result", "store"), parts[0], lineno=1)
        expression = _ENVIRONMENT.from_string(nodes.Template([assignment], lineno=1))
        return lambda scope: _plain(vars(expression.make_module(dict(scope)))["result"])
    template = _ENVIRONMENT.from_string(tree)

    def join(scope: Mapping[str, Json]) -> str:
        pieces, size = [], 0
        for piece in template.generate(scope):
            _bound_size(size := size + len(piece))
            pieces.append(piece)
        return "".join(pieces)

    return join
