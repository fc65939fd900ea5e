"""Jinja for suites: sandboxed, strict about names, and bounded in size and steps."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, UndefinedError, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from hardgate.model.errors import InputError, refuse
from hardgate.model.values import Json, Written, as_text, clip, to_json
from hardgate.templates import limits as budget

_UNDEFINED_NAME = re.compile(r"'(\w+)' is undefined")
_UNBOUNDED_FILTERS = ("pprint", "striptags", "urlize")
_LOOP_STATE = ("_loop_vars", "_block_vars")


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+", "%"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A user's key named `items` or `values` must win over the method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, dict) and not hasattr(obj, attribute):
            return self.undefined(hint=f"there is no `{attribute}` among: {', '.join(obj)}")
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        budget.allow_operator(operator, left, right)
        return budget.made(super().call_binop(context, operator, left, right))

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: N805
        named = {name: value for name, value in kwargs.items() if name not in _LOOP_STATE}
        budget.size_of([args, named])
        # The sandbox wraps `str.format`.
        method = __obj if isinstance(__obj, Undefined) else getattr(__obj, "__wrapped__", __obj)
        subject = None if isinstance(method, Undefined) else getattr(method, "__self__", None)
        if isinstance(subject, str | bytes | int):
            budget.allow_call(method.__name__, (subject, *args), named)
        return budget.made(super().call(__context, __obj, *args, **kwargs))

    def concat(self, pieces: Iterable[str]) -> str:
        """Joins the output of the template, and of each macro or block in it."""
        kept, size = [], 0
        for piece in pieces:
            budget.allow(size := size + len(piece))
            kept.append(piece)
        return str(budget.made("".join(kept)))


class _Namespace(Namespace):
    def __repr__(self) -> str:
        return "<namespace>"


class _Metering(NodeTransformer):
    """Makes a template pay for its loops, and for the values that no filter or call makes."""

    def visit_For(self, node: nodes.For) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        node.iter = _through("counted", node.iter)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        return _through("concatenated", nodes.List(node.nodes, lineno=node.lineno))

    def _literal(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        return node if getattr(node, "ctx", "load") != "load" else _through("made", node)

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:  # noqa: N802
        copies = isinstance(node.arg, nodes.Slice)
        return self._literal(node) if copies else self.generic_visit(node)

    visit_List = visit_Tuple = visit_Dict = _literal  # noqa: N815


def _through(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _metered(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    # Jinja hands some filters its context before their subject.
    start = int(hasattr(function, "jinja_pass_arg"))

    @wraps(function)
    def metered(*arguments: Any, **named: Any) -> Any:
        budget.allow_call(name, arguments[start:], named)
        value = function(*arguments, **named)
        return value if value is arguments[start] else budget.made(value)

    return metered


def _concatenated(parts: list[Any]) -> Any:
    budget.size_of(parts)
    return budget.made("".join(map(str, parts)))


def _plain(value: Any) -> Json:
    """The JSON value of what an expression gave. An undefined part raises."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if value is None or isinstance(value, str | int | float | Written):
        return value
    if isinstance(value, Mapping):
        return {as_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [_plain(item) for item in budget.counted(value)]
    raise TypeError("it gives a function, and no value")


_ENVIRONMENT = _Environment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    optimized=False,
    # `{#` is common in shell commands and prompts, so there are no comments.
    comment_start_string="\0{#",
    comment_end_string="#}\0",
    finalize=lambda value: budget.made(as_text(_plain(value))),
)
_ENVIRONMENT.filters.update(
    tojson=lambda value: to_json(_plain(value)),
    string=lambda value: as_text(_plain(value)),
)
_ENVIRONMENT.filters = {
    name: _metered(name, function)
    for name, function in _ENVIRONMENT.filters.items()
    if name not in _UNBOUNDED_FILTERS
} | {"counted": budget.counted, "made": budget.made, "concatenated": _concatenated}
_ENVIRONMENT.globals["namespace"] = _Namespace
del _ENVIRONMENT.globals["lipsum"]


def compile_text(
    text: str, undefined: Callable[[str, Mapping[str, Json]], InputError]
) -> tuple[Callable[[Mapping[str, Json]], Json], frozenset[str]]:
    """A function that renders the text, and the names that it reads."""
    budget.begin()
    try:
        tree = _ENVIRONMENT.parse(text)
        names = frozenset(meta.find_undeclared_variables(tree))
        evaluate = _evaluator(tree)
    except (TemplateSyntaxError, RecursionError, SyntaxError) as error:
        raise refuse(
            "bad_template",
            f"The template `{clip(text, 80)}` cannot be read: {str(error).rstrip('.')}.",
            "Fix it. For braces that are meant as text, write `{% raw %}...{% endraw %}`.",
        ) from None

    def render(scope: Mapping[str, Json]) -> Json:
        budget.begin()
        try:
            return evaluate(scope)
        except InputError:
            raise
        except Exception as error:
            name = isinstance(error, UndefinedError) and _UNDEFINED_NAME.fullmatch(str(error))
            if name:
                raise undefined(name[1], scope) from None
            message = f"The template `{clip(text, 80)}` fails: {str(error).rstrip('.')}."
            raise refuse("bad_template", message, "Fix it, or the data it reads.") from None

    return render, names


def _evaluator(tree: nodes.Template) -> Callable[[Mapping[str, Json]], Json]:
    _Metering().visit(tree)
    output = tree.body[0] if len(tree.body) == 1 else None
    parts = output.nodes if isinstance(output, nodes.Output) else []
    if len(parts) == 1 and not isinstance(parts[0], nodes.TemplateData):
        assignment = nodes.Assign(nodes.Name("result", "store"), parts[0], lineno=1)
        expression = _ENVIRONMENT.from_string(nodes.Template([assignment], lineno=1))
        return lambda scope: _plain(vars(expression.make_module(dict(scope)))["result"])
    return _ENVIRONMENT.from_string(tree).render
