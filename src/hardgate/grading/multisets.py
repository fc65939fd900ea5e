"""Whether two lists hold the same items in any order, each as often."""

from collections import Counter, deque
from collections.abc import Callable
from functools import partial

from hardgate.grading.comparing import is_whole_item
from hardgate.grading.subjects import Subject
from hardgate.messages import Message
from hardgate.model.values import Json, digest, to_json


def same_items(subject: Subject, wanted: list[Json], ignore_case: bool) -> bool | None:
    if not isinstance(items := subject.data, list):
        return None
    return len(items) == len(wanted) and not difference(subject, wanted, ignore_case)


def difference(subject: Subject, wanted: list[Json], ignore_case: bool) -> Message | None:
    """Names an item that the list lacks, or else one too many."""
    items, wanted = _without(subject.data, wanted), _without(wanted, subject.data)
    fits = partial(is_whole_item, subject, ignore_case=ignore_case)
    owners: dict[int, int] = {}
    for index, each in enumerate(wanted):
        if not _assign(index, owners, len(items), lambda i, w: fits(items[i], wanted[w])):
            return Message("extracting.lacks_item", item=to_json(each))
    spare = (item for index, item in enumerate(items) if index not in owners)
    return next((Message("extracting.extra_item", item=to_json(item)) for item in spare), None)


def _without(items: list[Json], others: list[Json]) -> list[Json]:
    """Those that have no exact twin, so that long lists are seldom compared pair by pair."""
    twins, kept = Counter(map(digest, others)), []
    for item in items:
        twins[key := digest(item)] -= 1
        kept += [item] * (twins[key] < 0)
    return kept


def _assign(
    wanted: int, owners: dict[int, int], size: int, fits: Callable[[int, int], bool]
) -> bool:
    """One step of a bipartite matching. A tool's name fits any call of it, so it may have to give
    up a call that something more exact needs. `owners` maps each taken item to what it fits."""
    came_from: dict[int, int | None] = {}
    queue = deque[int | None]([None])
    while queue:
        given_up = queue.popleft()
        seeker = wanted if given_up is None else owners[given_up]
        for item in sorted(set(range(size)) - came_from.keys(), key=owners.__contains__):
            if not fits(item, seeker):
                continue
            came_from[item] = given_up
            if item in owners:
                queue.append(item)
                continue
            free = item
            while (before := came_from[free]) is not None:
                owners[free], free = owners[before], before
            owners[free] = wanted
            return True
    return False
