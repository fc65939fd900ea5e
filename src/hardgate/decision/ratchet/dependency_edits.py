"""Rules on `depends_on`. The fewer files it names, the more breaks are carried over unseen."""

from hardgate.decision.ratchet.edit_log import EditLog, changed
from hardgate.messages import Message, Name, some
from hardgate.model.keys import labels

_KEY = "depends_on"


def rule_on_dependencies(log: EditLog) -> None:
    before, after = (labels(suite.spec.depends_on) for suite in (log.old, log.new))
    if before == after:
        return
    if not before:
        log.weaker(_KEY, Message("carrying.dependencies_added"), after)
    # Without it every case runs, but a skill's depend on their own folder alone.
    elif (after or log.new.skills) and (lost := _lost(before, after)):
        what = Message("carrying.dependencies_narrowed", globs=some(map(Name, lost)))
        log.weaker(_KEY, what, after)
    else:
        log.free(_KEY, changed(_KEY, before, after))


def _lost(before: tuple[str, ...], after: tuple[str, ...]) -> list[str]:
    """The globs that may leave out a file which counted. Of those that match, the last decides."""

    def is_kept(glob: str) -> bool:
        folders = (other.removesuffix("**").rstrip("/") for other in after)
        return any(not f or glob == f or glob.startswith(f"{f}/") for f in folders) or glob in after

    def overrides(globs: tuple[str, ...], exception: str) -> set[str]:
        return set(globs[: globs.index(exception)]) & set(before)

    dropped = [glob for glob in before if not (glob.startswith("!") or is_kept(glob))]
    exceptions = (glob for glob in after if glob.startswith("!"))
    return dropped + [
        glob
        for glob in exceptions
        if glob not in before or not overrides(after, glob) <= overrides(before, glob)
    ]
