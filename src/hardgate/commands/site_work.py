"""`hardgate site`: finds the stored runs and builds the report site from them."""

import gc
from collections.abc import Sequence
from pathlib import Path

from hardgate.commands.stored_runs import gather_runs
from hardgate.model.errors import Location, refuse
from hardgate.report.site.build import BuiltSite, write_site
from hardgate.report.site.rendering import Language


def build_site(
    runs: Sequence[Path],
    out: Path,
    *,
    language: Language = "en",
    results_only: bool = False,
    with_history: bool = False,
    folder: Path | None = None,
    fetch: bool = True,
    remote: str | None = None,
) -> BuiltSite:
    """`folder` lies in the repository whose history is meant."""
    found = gather_runs(runs, folder, with_history=with_history, fetch=fetch, remote=remote)
    # Git's own message may hold the remote's address, so it stays off the site.
    damaged = {str(m.place): m.message for m in found.problems if m.code != "not_fetched"}
    unfetched = tuple(str(m) for m in found.problems if m.code == "not_fetched")
    # The summaries live to the end, and walking them again and again would slow the build.
    gc.freeze()
    try:
        built = write_site(
            found.runs, out, language=language, results_only=results_only, unreadable=damaged
        )
    except OSError as error:
        raise refuse(
            "cannot_write",
            f"The site cannot be written ({error.strerror}).",
            "Give --out a folder that you can write to.",
            Location(str(out)),
        ) from None
    finally:
        gc.unfreeze()
    return built._replace(skipped=unfetched + built.skipped)
