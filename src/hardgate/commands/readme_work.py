"""`hardgate readme`: keeps the baseline table in a README current."""

import difflib
import shutil
from collections.abc import Sequence
from pathlib import Path

from hardgate.clients.files import replacing
from hardgate.commands.stored_runs import gather_runs
from hardgate.model.errors import InputError, Location, refuse
from hardgate.report.site.readme import baseline_table, with_table
from hardgate.report.site.rendering import Language, Renderer
from hardgate.report.site.series import all_series, unmerged_suites


def update_readme(
    runs: Sequence[Path],
    file: Path,
    *,
    write: bool,
    language: Language = "en",
    fetch: bool = True,
    remote: str | None = None,
) -> str:
    """Gives the edit as a unified diff, which is empty where the table was current."""
    found = gather_runs(runs, fetch=fetch, remote=remote)
    # With a run missing, an old table could pass for a current one.
    if found.problems:
        raise InputError(found.problems)
    reports = [run.report for run in found.runs]
    unmerged = unmerged_suites(reports)
    series = [one for name, one in all_series(reports).items() if name not in unmerged]
    baselines = [one.latest for one in series if not (one.removed or one.latest.report.partial)]
    if not baselines:
        raise refuse("no_runs", "There is no full run to take figures from.", "Run `hardgate run`.")
    table = baseline_table(Renderer(language), baselines)
    try:
        old = file.read_bytes().decode()
        new = with_table(old, table, str(file))
        if write and new != old:
            with replacing(file.resolve()) as replacement:
                replacement.write(new.encode())
                shutil.copymode(file, replacement.name)
    except (OSError, UnicodeDecodeError) as error:
        message = f"This file cannot be updated ({error})."
        remedy = "Name a Markdown file in UTF-8 with --file."
        raise refuse("unreadable_file", message, remedy, Location(str(file))) from None
    sides = old.splitlines(True), new.splitlines(True)
    return "".join(difflib.unified_diff(*sides, str(file), "current", n=0))
