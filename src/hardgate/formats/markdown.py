"""Markdown's blocks, with fences read as people and models write them."""

from copy import copy

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence
from markdown_it.token import Token

from hardgate.model import limits


def block_parser(*, indented_fences: bool) -> MarkdownIt:
    """It knows lists, quotes and fences, and takes text whose lines end with LF.

    `indented_fences`: a fence may stand deeper than three spaces outside a list too.
    """
    options = {"html": True, "maxNesting": limits.NESTING, "indented_fences": indented_fences}
    parser = MarkdownIt("zero", options).enable(["list", "blockquote", "fence"])
    parser.disable(["normalize", "inline", "text_join"])
    parser.block.ruler.at("fence", _fence)
    parser.block.ruler.at("paragraph", _line_of_prose, {"alt": ["blockquote"]})
    return parser


def span(token: Token) -> tuple[int, int]:
    """The index of its first line, and of the line after its last."""
    first, end = token.map or (0, 0)
    return first, end


def code_lines(token: Token, lines: list[str]) -> list[str]:
    """A fence's content, cut from the lines as written, so that tabs and line ends are kept."""
    content = token.content.removesuffix("\n").split("\n") if token.content else []
    first = span(token)[0] + 1
    return [
        line[max(0, len(line.removesuffix("\n").removesuffix("\r")) - len(kept)) :]
        for kept, line in zip(content, lines[first : first + len(content)], strict=True)
    ]


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Unlike in CommonMark, a list item's code may stand at any depth, even left of its fence."""
    indent, begin = state.sCount[start], state.bMarks[start]
    if indent > 3 and not (state.blkIndent or state.md.options["indented_fences"]):
        return False  # Part of a docstring.
    if state.src[begin : begin + state.tShift[start]].strip() == "*" and (
        state.sCount[start + 1] < indent
    ):
        return False  # Part of a comment whose lines start with `*`.
    loose = copy(state)
    loose.blkIndent = 0
    vars(loose)["is_code_block"] = lambda line: state.sCount[line] > indent + 3
    found = fence(loose, start, end, silent)
    state.line = loose.line
    return found


def _line_of_prose(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """A paragraph would swallow an indented fence that follows it with no blank line."""
    if not silent:
        state.line = start + 1
    return True
