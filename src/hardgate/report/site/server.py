"""Shows a built site on this machine alone."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from hardgate.messages import Message
from hardgate.model.errors import refuse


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
