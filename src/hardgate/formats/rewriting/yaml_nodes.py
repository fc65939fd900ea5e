"""The values of YAML, in text that its reader has accepted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import yaml

from hardgate.formats.rewriting.nodes import Key, Node, Splice
from hardgate.formats.rewriting.yaml_spelling import Speller, is_text_everywhere
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, digest

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BREAK = lazy_pattern("[\n\x85\u2028\u2029]")
_PROPERTIES = lazy_pattern(r"(?:(?:&[\w-]+|(?P<tag>!\S*))(?:\s+#.*|\s)*)*")
_BLOCK_HEADER = lazy_pattern(r"[|>][-+0-9]*(?P<comment>.*)(?:\n *(?=\n))*\n?(?P<indent> *)")
_BLANK_LINES = lazy_pattern(r"(?:\n *)+\Z")
_NEXT_INDENTS = lazy_pattern(r"(?:\n *(?=\n))*\n? *")
_BLOCKS = ("|", ">")


@dataclass(eq=False)
class YamlNode(Node):
    text: str
    can_hold: Callable[[str], bool]
    event: Any
    start: int
    """After its anchor and tag."""
    end: int
    column: int
    parent: "YamlNode | None"
    tag: tuple[int, int] = (-1, -1)
    parts: list["YamlNode"] = field(default_factory=list)
    """Its items, or its keys and values by turns, as they are written."""
    anchored: "YamlNode | None" = None
    """What an alias stands for."""

    @cached_property
    def children(self) -> Mapping[Key, Node]:
        parts = [part.anchored or part for part in self.parts]
        if not isinstance(self.event, yaml.MappingStartEvent):
            return dict(enumerate(parts))
        own, merged = dict[Key, Node](), list[Node]()
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if key.event.value != "<<" or key.event.style:
                own[key.event.value] = value
            else:
                merged += value.children.values() if value._is_list else [value]
        for source in merged:
            own = {**source.children, **own}
        return own

    @property
    def is_block_collection(self) -> bool:
        return isinstance(self.event, yaml.CollectionStartEvent) and not self.event.flow_style

    @property
    def _is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def _style(self) -> str:
        """A list takes that of its first item."""
        if self._is_list and self.parts:
            return self.parts[0]._style
        return getattr(self.event, "style", None) or ""

    @property
    def _outer_column(self) -> int:
        return self.parent.column if self.parent else 0

    def replaced(self, old: Json, new: Json) -> Splice:
        bare_words = isinstance(old, str) and not is_text_everywhere(old)
        speller = Speller(self.can_hold, "" if self._style in _BLOCKS else self._style, bare_words)
        if self.is_block_collection:
            start, end, text = self._block_collection(old, new, speller)
        elif not self.parts and self._style in _BLOCKS:
            start, end, text = self._block_scalar(new, speller)
        else:
            start, end, text = self._inline(new, speller)
        tag_start, tag_end = self.tag
        if tag_start >= 0 and not (isinstance(old, str) and isinstance(new, str)):
            # The tag would keep the old type.
            return Splice(tag_start, end, self.text[tag_end:start].lstrip(" ") + text)
        return Splice(start, end, text)

    def _inline(self, new: Json, speller: Speller) -> Splice:
        in_flow = not (self.parent and self.parent.is_block_collection)
        text, indent = speller.inline(new, in_flow=in_flow), self._outer_column + 2
        is_multiline = isinstance(new, str) and "\n" in new.strip()
        if is_multiline and not (in_flow or self._style) and self._has_room_for_block(indent):
            text = "".join(speller.block(new, "|", indent) or text)
        if self.start == self.end:  # Between braces, a key with no value needs no colon either.
            before = self.text[self.text.rfind("\n", 0, self.start) + 1 : self.start]
            lacks_colon = in_flow and not before.rstrip().endswith(":")
            text = (": " if lacks_colon else "" if before.endswith(" ") else " ") + text
        return Splice(self.start, self.end, text)

    def _has_room_for_block(self, indent: int) -> bool:
        """A block would take in a comment that follows on its line, or as far in as its text."""
        after = _NEXT_INDENTS.match(self.text, self.end)
        lines = after[0].split("\n") if after else []
        return len(lines) > 1 and max(map(len, lines)) < indent

    def _block_scalar(self, new: Json, speller: Speller) -> Splice:
        header = _BLOCK_HEADER.match(self.text, self.start, self.end)
        assert header
        indent = max(len(header["indent"]), self._outer_column + 1)
        block = speller.block(new, self._style, indent)
        first, rest = block or (speller.inline(new, in_flow=False), "")
        ends_file = block and self.end == len(self.text) and new.endswith("\n")
        return Splice(
            self.start, self.end, first + header["comment"] + rest + "\n" * bool(ends_file)
        )

    def _block_collection(self, old: Json, new: Json, speller: Speller) -> Splice:
        if not (self._is_list and isinstance(new, list) and new):
            # A list may stand as far left as its key, which no other value may.
            margin = " " * 2 * (self.column <= self._outer_column)
            return Splice(self.start, self.end, margin + speller.inline(new, in_flow=False))
        return self._block_list(old, new, speller)

    def _block_list(self, old: list[Json], new: list[Json], speller: Speller) -> Splice:
        """An item that stays keeps its lines, and so its comments. One that takes the place of a
        scalar gets that one's."""
        ends = [self._line_end(part.end) for part in self.parts]
        starts, margin = [self.start, *ends], "\n" + " " * self.column
        unused: dict[str, list[int]] = {}
        for index, item in enumerate(old):
            unused.setdefault(digest(item), []).append(index)
        kept = [same.pop(0) if (same := unused.get(digest(item))) else None for item in new]
        gone = {index for indexes in unused.values() for index in indexes}

        def lines(place: int, item: Json, index: int | None) -> str:
            if index is not None:
                return margin * (index == 0) + self.text[starts[index] : ends[index]]
            text = speller.inline(item, in_flow=False)
            if place not in gone or not (part := self.parts[place])._is_bare_scalar:
                return f"{margin}- {text}"
            before, after = self.text[starts[place] : part.start], self.text[part.end : ends[place]]
            return margin * (place == 0) + before + text + after

        text = "".join(map(lines, range(len(new)), new, kept))
        return Splice(self.start, ends[-1], text.lstrip())

    @property
    def _is_bare_scalar(self) -> bool:
        is_scalar = isinstance(self.event, yaml.ScalarEvent) and self.start < self.end
        return is_scalar and not self.event.tag and self._style not in _BLOCKS

    def _line_end(self, position: int) -> int:
        found = self.text.find("\n", position)
        return found if found >= 0 else len(self.text)


def yaml_node(text: str, can_hold: Callable[[str], bool]) -> YamlNode:
    """Of the file's one document."""
    # Builds of libyaml differ in whether a mark's index counts bytes or characters.
    lines = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
    documents, unclosed, anchors = list[YamlNode](), list[YamlNode](), dict[str, YamlNode]()
    parser = _Parser(text)
    while event := parser.get_event():
        start, end = (lines[m.line] + m.column for m in (event.start_mark, event.end_mark))
        column = event.start_mark.column
        if isinstance(event, yaml.CollectionEndEvent):
            done = unclosed.pop()
            done.end = done.parts[-1].end if done.is_block_collection else end
        elif isinstance(event, yaml.NodeEvent):
            parent = unclosed[-1] if unclosed else None
            node = YamlNode(text, can_hold, event, start, end, column, parent)
            (parent.parts if parent else documents).append(node)
            if isinstance(event, yaml.AliasEvent):
                node.anchored = anchors[str(event.anchor)]
                continue
            _narrow(node)
            if event.anchor:
                anchors[event.anchor] = node
            if isinstance(event, yaml.CollectionStartEvent):
                unclosed.append(node)
    return next(node for node in documents if node.parts)


def _narrow(node: YamlNode) -> None:
    """To the value itself, without its anchor and tag or the blank lines after a block."""
    text, event = node.text, node.event
    if (event.anchor or event.tag) and (found := _PROPERTIES.match(text, node.start, node.end)):
        node.start, node.tag = found.end(), found.span("tag")
        node.column = node.start - text.rfind("\n", 0, node.start) - 1
    is_block = getattr(event, "style", None) in _BLOCKS
    if is_block and (blank := _BLANK_LINES.search(text, node.start, node.end)):
        node.end = blank.start()
