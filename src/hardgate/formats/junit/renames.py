"""Finds the tests that have other ids in another report: moved tests, and parameter rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from hardgate.model.lazy_patterns import lazy_pattern

_ROW = lazy_pattern(r"(.*?::[^\[]*)\[(.*)\]$", re.DOTALL)
_POSITION = lazy_pattern(r"(?<![^-])([A-Za-z_]\w*?)(\d+)(?![^-])")
"""pytest names a value that has no short text after its argument and its row: `items3`."""
_RANDOM = lazy_pattern(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{6,}|(?<=@)[0-9a-f]{5,8}\b"
    r"|\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{16,}\b",
    re.IGNORECASE,
)
"""A UUID, an object's address, or a long token."""
_MAY_BE_RANDOM = lazy_pattern(r"\[.*\w{4}.*\]$|\d{3}")
_Pairs = dict[str, str]


def renamed_tests(
    old: Mapping[str, str],
    new: Mapping[str, str],
    is_unstable: Callable[[str], bool],
    *,
    titles: Mapping[str, str] | None = None,
    steady: bool = True,
) -> _Pairs:
    """Both map an id to how the test failed, if it did. `is_unstable` says whether an old id
    differs from run to run. It is asked only where that decides. `titles` are the tests that
    their source shows as renamed. `steady` names the lost random ones."""
    pairs: _Pairs = {}
    for before, after in _groups(old, new, _function):
        pairs |= _shifted(before, after, old, new)
    taken = set(pairs.values())
    pairs |= {name: name for name in old if name in new and name not in pairs and name not in taken}

    def pair(likeness: Callable[[str], str], may: Callable[[str], bool] = bool) -> None:
        found = set(pairs.values())
        lost, added = [n for n in old if n not in pairs], [n for n in new if n not in found]
        for before, after in _groups(lost, added, likeness):
            pairs.update(zip(filter(may, before), after, strict=False))

    pair(lambda name: _RANDOM.sub("", name))
    pair(_without_group)
    if titles:
        names = "|".join(map(re.escape, titles))
        title = re.compile(rf"(?<![^: ])(?:{names})(?=\[.*\]$|::|$)")
        pair(lambda name: title.sub(lambda found: titles[found[0]], _without_group(name)))
    pair(outline, is_unstable)
    if steady:
        pairs |= _steady_names([name for name in old if name not in pairs], is_unstable)
    return {before: after for before, after in pairs.items() if before != after}


def _steady_names(lost: Iterable[str], is_unstable: Callable[[str], bool]) -> _Pairs:
    """For lost tests with random ids, since a record of the loss must hold in the next run."""
    names, counts = {}, Counter[str]()
    for name in lost:
        if _RANDOM.search(name) or (_MAY_BE_RANDOM.search(name) and is_unstable(name)):
            counts[stem := outline(name)] += 1
            names[name] = f"{stem} #{counts[stem]}"
    return names


def outline(test_id: str) -> str:
    """Without its parameters, or else without any word that holds a digit."""
    return _function(test_id) or re.sub(r"[\w.+-]*\d[\w.+-]*", "#", test_id)


def has_position(test_id: str) -> bool:
    return bool((row := _ROW.match(test_id)) and _POSITION.search(row[2]))


def _function(test_id: str) -> str:
    return f"{row[1]}[]" if (row := _ROW.match(test_id)) else ""


def _without_group(test_id: str) -> str:
    """A test keeps its name when it moves to another class or file."""
    return test_id.partition("::")[2]


def _groups(
    old: Iterable[str], new: Iterable[str], *likeness: Callable[[str], str]
) -> Iterator[tuple[list[str], list[str]]]:
    """The ids on both sides that are alike. There is one likeness, or one for each side."""
    groups = defaultdict[str, tuple[list[str], list[str]]](lambda: ([], []))
    for side, (names, key_of) in enumerate(((old, likeness[0]), (new, likeness[-1]))):
        for name in names:
            groups[key_of(name)][side].append(name)
    return (sides for key, sides in groups.items() if key and all(sides))


def _shifted(
    before: Sequence[str], after: Sequence[str], old: Mapping[str, str], new: Mapping[str, str]
) -> _Pairs:
    """The rows of one function whose ids hold their position. Those that differ in nothing else
    keep their order, and a failure is known by its message."""
    if before == after:
        return {}
    was, now = _without_positions(before), _without_positions(after)
    pairs: _Pairs = {}
    for olds, news in _groups(was, now, was.__getitem__, now.__getitem__):
        rest = iter(news)
        alike = [next((other for other in rest if new[other] == old[n]), None) for n in olds]
        pairs.update(zip(olds, [n for n in alike if n] if all(alike) else news, strict=False))
    return pairs


def _without_positions(rows: Collection[str]) -> dict[str, str]:
    """For the rows that have any. `v2` is a value, unless the numbers count the rows."""
    values = {name: row[2] for name in rows if (row := _ROW.match(name))}
    numbers, in_place = defaultdict[str, set[int]](set), defaultdict[str, bool](lambda: True)
    for index, text in enumerate(values.values()):
        for argument, number in _POSITION.findall(text):
            numbers[argument].add(int(number))
            in_place[argument] &= int(number) == index
    counting = {a for a, own in numbers.items() if in_place[a] or own == set(range(len(own)))}
    plain = {
        name: _POSITION.sub(lambda found: found[1] if found[1] in counting else found[0], text)
        for name, text in values.items()
    }
    return {name: text for name, text in plain.items() if text != values[name]}
