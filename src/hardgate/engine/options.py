"""What a run or a check was asked to do."""

from collections.abc import Mapping

from msgspec import Struct, field

from hardgate.model.report import Selection


class Options(Struct, frozen=True, kw_only=True):
    folder: str = "."
    """Where the command was given. The other paths start from here."""
    paths: tuple[str, ...] = ()
    against_baseline: bool = False
    base: str | None = None
    out: str | None = None
    jobs: int | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    label: str | None = None
    selection: Selection = field(default_factory=Selection)
    vary: tuple[str, ...] = ()
    reuse: bool = True
    run_all: bool = False
    """No result is carried over."""
    setup: bool = True
    """False skips `target.setup` in the working tree."""
    accepting: bool = False
    regrade: str | None = None
    failed: str | None = None
    resume: str | None = None
