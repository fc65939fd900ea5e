"""Jinja for suites: sandboxed, strict about names, and true to a value's spelling.

The limits on one rendering's size and time catch mistakes, not attacks.
"""

import json
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import cached_property, lru_cache, wraps
from types import GeneratorType
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.lexer import Lexer, newline_re
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.errors import InputError, Location, MessageError, refuse, suggestion
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, Written, as_text, plain

Render = Callable[[Mapping[str, Json]], Json]
_UNDEFINED = lazy_pattern(r"'(\w+)' is undefined")
_ESCAPED = "_hardgate_hex_"
_deadline: ContextVar[float] = ContextVar("deadline")


class _Lexer(Lexer):
    """Keeps line ends as written, and escapes names such as `m²` that Python refuses or folds."""

    def tokeniter(self, source: str, *more: Any, **named: Any) -> Iterator[tuple[int, str, str]]:
        ends, before = newline_re.findall(source), ""
        for line, kind, text in super().tokeniter(source, *more, **named):
            if kind == "name" and before != "." and not _is_python_name(text):
                text = _ESCAPED + text.encode().hex()
            before = text
            first, *rest = text.split("\n")
            yield line, kind, first + "".join(ends[n] + s for n, s in enumerate(rest, line - 1))

    def _normalize_newlines(self, value: str) -> str:
        return value


def _is_python_name(name: str) -> bool:
    return name.isidentifier() and unicodedata.is_normalized("NFKC", name)


def _unescaped(name: str) -> str:
    return bytes.fromhex(name[len(_ESCAPED) :]).decode() if name.startswith(_ESCAPED) else name


class _Context(Context):
    def resolve_or_missing(self, key: str) -> Any:
        return super().resolve_or_missing(_unescaped(key))


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def __init__(self) -> None:
        super().__init__(
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            optimized=False,
            # `{#` is common in shell commands and prompts, so there are no comments.
            comment_start_string="\0{#",
            comment_end_string="#}\0",
            # Asking for the context keeps Jinja from working out constants as it compiles.
            finalize=jinja2.pass_context(lambda _, value: as_text(_plain(value))),
        )
        self.filters = {name: _eager(function) for name, function in self.filters.items()}
        self.filters.update(
            tojson=_tojson,
            string=lambda value: as_text(_plain(value)),
            timed=_timed,
        )
        for name in ("true", "false", "boolean", "none", "sameas"):
            self.tests[name] = _by_value(self.tests[name])
        # Jinja's functions are no globals here, so that a field may be called `range` or `dict`.
        self.functions = {name: each for name, each in self.globals.items() if name != "lipsum"}
        self.globals.clear()

    @cached_property
    def lexer(self) -> Lexer:
        return _Lexer(self)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A user's key named `items` or `values` must win over the method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, dict) and not hasattr(obj, attribute):
            missing: Any = lambda _: MessageError(  # noqa: E731
                Message("templates.no_key", key=Name(attribute), keys=list(map(as_text, obj)))
            )
            return self.undefined(name=attribute, exc=missing)
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """No clock can stop one operation, so these two are sized beforehand."""
        for value, times in ((left, right), (right, left)):
            if isinstance(value, str | list | tuple) and isinstance(times, int):
                _check_size(len(value) * times)
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            _check_size((left.bit_length() - 1) * right)
        return super().call_binop(context, operator, left, right)

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: N805
        _check_time()
        return super().call(__context, __obj, *args, **kwargs)

    def concat(self, pieces: Iterable[str]) -> str:
        """Joins the output of the template, and of each macro or block in it."""
        kept, size = [], 0
        for piece in pieces:
            _check_size(size := size + len(piece))
            kept.append(piece)
        return "".join(kept)


def _check_time() -> None:
    if time.thread_time() > _deadline.get():
        raise refuse("limit", Message("templates.too_slow", limit=limits.TEMPLATE_SECONDS))


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _check_time()
        yield item


def _check_size(size: int) -> None:
    if size > limits.TEMPLATE_CHARACTERS:
        raise _too_large()


def _too_large() -> InputError:
    return refuse("limit", Message("templates.too_large", limit=limits.TEMPLATE_CHARACTERS))


def _eager(function: Callable[..., Any]) -> Callable[..., Any]:
    """A filter that gives a list and no generator, which has no length and is always true."""

    @wraps(function)
    def eager(*arguments: Any, **named: Any) -> Any:
        value = function(*arguments, **named)
        return list(_timed(value)) if isinstance(value, GeneratorType) else value

    return eager


def _by_value(test: Any) -> Any:
    """So that a cell spelled `TRUE` is `true`."""
    return lambda *values: test(*map(plain, values))


def _tojson(value: Any, indent: int | None = None) -> str:
    """Jinja's own would escape Chinese, and the characters that HTML minds."""
    return json.dumps(_plain(value), ensure_ascii=False, indent=indent, default=plain)


def _plain(value: Any) -> Json:
    """The JSON value of what an expression gave. An undefined part raises."""
    if value is None or isinstance(value, str | int | float | Written):
        return value
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, Mapping):
        return {as_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        _check_time()
        return [_plain(item) for item in value]
    raise _NoValueError(value)


class _NoValueError(Exception):
    """Its argument is a function that was not called."""


_ENVIRONMENT = _Environment()


def compile_text(text: str, place: Location) -> tuple[Render, frozenset[str]]:
    """A function that renders the text, and the names that it reads."""
    try:
        evaluate, names = _compiled(text)
    except (jinja2.TemplateSyntaxError, RecursionError, SyntaxError) as error:
        cause = getattr(error, "message", None) or str(error)  # Jinja's `str` adds a traceback.
        message = Message("templates.unreadable", text=text, cause=cause.rstrip("."))
        raise refuse("bad_template", message, place=place) from None

    def render(scope: Mapping[str, Json]) -> Json:
        _deadline.set(time.thread_time() + limits.TEMPLATE_SECONDS)
        try:
            return evaluate(scope)
        except Exception as error:
            raise _refusal(error, text, names, scope).at(place) from None

    return render, names


def _bind_functions(tree: nodes.Template) -> set[str]:
    """Points each call such as `range(3)` at Jinja's function. Gives the names that are left."""
    names = meta.find_undeclared_variables(tree)
    functions = names & _ENVIRONMENT.functions.keys()
    for call in list(tree.find_all(nodes.Call)) if functions else ():
        if isinstance(call.node, nodes.Name) and call.node.name in functions:
            table, name = nodes.EnvironmentAttribute("functions"), nodes.Const(call.node.name)
            call.node = nodes.Getitem(table, name, "load", lineno=call.lineno)
    return meta.find_undeclared_variables(tree) if functions else names


@lru_cache(maxsize=32_768)
def _compiled(text: str) -> tuple[Render, frozenset[str]]:
    """A template that is one expression gives its value, and any other gives text."""
    tree = _ENVIRONMENT.parse(text)
    names = frozenset(map(_unescaped, _bind_functions(tree)))
    output = tree.body[0] if len(tree.body) == 1 else None
    parts = output.nodes if isinstance(output, nodes.Output) else []
    lone = parts[0] if len(parts) == 1 and not isinstance(parts[0], nodes.TemplateData) else None
    if lone:
        tree.body = [nodes.Assign(nodes.Name("result", "store"), lone, lineno=1)]
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = nodes.Filter(loop.iter, "timed", [], [], None, None, lineno=loop.lineno)
    template = _ENVIRONMENT.from_string(tree)
    is_value, is_name = lone is not None, isinstance(lone, nodes.Name)

    def evaluate(scope: Any) -> Json:
        context = _Context(_ENVIRONMENT, scope, None, template.blocks)
        text = _ENVIRONMENT.concat(template.root_render_func(context))
        if not is_value:
            return text
        value = context.vars["result"]
        if is_name and isinstance(value, str | list | dict):
            return value
        _check_size(len(as_text(value := _plain(value))))
        return value

    return evaluate, names


def _refusal(
    error: Exception, text: str, names: frozenset[str], scope: Mapping[str, Json]
) -> InputError:
    if isinstance(error, InputError):
        return error
    cause: Message | str = str(error).rstrip(".")
    if isinstance(error, MemoryError):
        return _too_large()
    if isinstance(error, jinja2.UndefinedError) and (found := _UNDEFINED.fullmatch(str(error))):
        return _undefined(_unescaped(found[1]), scope)
    if isinstance(error, _NoValueError):
        # A case lacks a field, such as `source`, that has the name of one of our functions.
        if name := next((name for name in names if scope.get(name) is error.args[0]), None):
            return _undefined(name, ())
        cause = Message("templates.no_value")
    elif isinstance(error, MessageError):
        cause = error.message
    return refuse("bad_template", Message("templates.failed", text=text, cause=cause))


def _undefined(name: str, known: Iterable[str]) -> InputError:
    message = Message("templates.undefined", name=Name(name))
    return refuse("undefined_name", message, suggestion(name, known, message.remedy))
