"""The folder of a built site: replacing its files, and serving them on this machine alone."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from hardgate.clients.files import write_whole
from hardgate.messages import Message
from hardgate.model.errors import Location, refuse
from hardgate.store.run_folders import SITE_MANIFEST as MANIFEST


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


def remove_site(out: Path) -> None:
    """It removes only the files that an earlier build listed as its own."""
    earlier = earlier_files(out)
    for path in earlier:
        path.unlink(missing_ok=True)
    folders = {above for path in earlier for above in path.parents if out in above.parents}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def install(built: Path, out: Path) -> None:
    remove_site(out)
    names = sorted(p.relative_to(built).as_posix() for p in built.rglob("*") if p.is_file())
    out.mkdir(parents=True, exist_ok=True)
    write_whole(out / MANIFEST, json.dumps({"files": names}))
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(built / name, out / name)


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """A line for each file would bury the address."""


def serve(site: Path, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. Port 0 picks a free one."""
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_QuietHandler, directory=site))
    except (OSError, OverflowError) as error:
        message = Message("site.port_unavailable", port=port, cause=str(error))
        raise refuse("port_unavailable", message) from None
    with server, suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{server.server_port}/")
        server.serve_forever()
