"""The output folder. A build removes only the files that an earlier build listed as its own."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from hardgate.clients.files import write_whole
from hardgate.messages import Message
from hardgate.model.errors import Location, refuse

# No leading dot: an uploaded artifact loses such files.
MANIFEST = "hardgate-site.json"


def earlier_files(out: Path) -> list[Path]:
    """Raises InputError where `out` holds something other than a site of ours."""
    if not out.exists():
        return []
    place = Location(str(out))
    if not out.is_dir():
        raise refuse("out_not_empty", Message("site.out_is_a_file"), place=place)
    if all(entry.name.startswith(".") or entry.name == "CNAME" for entry in out.iterdir()):
        return []
    try:
        listed = [out / name for name in json.loads((out / MANIFEST).read_bytes())["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        raise refuse("out_not_empty", Message("site.out_not_a_site"), place=place) from None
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
