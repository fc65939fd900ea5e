"""Hardgate: an eval gate for pull requests. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from hardgate.model.version import VERSION

if TYPE_CHECKING:
    from hardgate.api import InputError, Report, assess_plan, check, compare, load_report, run

__version__ = VERSION
__all__ = ["InputError", "Report", "assess_plan", "check", "compare", "load_report", "run"]


def __getattr__(name: str) -> object:
    """Loads the API on first use, so that the command line starts without it."""
    if name not in __all__:
        raise AttributeError(f"module 'hardgate' has no attribute {name!r}")
    from hardgate import api

    return getattr(api, name)
