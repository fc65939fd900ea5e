"""The output folder. A build removes only the files that an earlier build listed as its own."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from hardgate.clients.files import write_whole
from hardgate.model.errors import InputError, Location, refuse

# No leading dot: an uploaded artifact loses such files.
MANIFEST = "hardgate-site.json"


def earlier_files(out: Path) -> list[Path]:
    """Raises InputError where `out` holds something other than a site of ours."""
    if not out.exists():
        return []
    if not out.is_dir():
        raise _not_ours(out, "This is a file, and a site needs a folder.")
    if all(entry.name.startswith(".") or entry.name == "CNAME" for entry in out.iterdir()):
        return []
    try:
        listed = [out / name for name in json.loads((out / MANIFEST).read_bytes())["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        raise _not_ours(out, "This folder holds files that are no Hardgate site.") from None
    inside = out.resolve()
    return [path for path in listed if path.parent.resolve().is_relative_to(inside)]


def install(built: Path, out: Path) -> None:
    earlier = earlier_files(out)
    names = sorted(p.relative_to(built).as_posix() for p in built.rglob("*") if p.is_file())
    out.mkdir(parents=True, exist_ok=True)
    for path in earlier:
        path.unlink(missing_ok=True)
    for folder in sorted({path.parent for path in earlier} - {out}, reverse=True):
        with suppress(OSError):
            folder.rmdir()
    write_whole(out / MANIFEST, json.dumps({"files": names}))
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(built / name, out / name)


def _not_ours(out: Path, message: str) -> InputError:
    remedy = "Give --out a new or empty folder; nothing here was touched."
    return refuse("out_not_empty", message, remedy, Location(str(out)))
