"""Installs packages into the action's private environment.

uv does the work, since it is several times quicker than pip. Where uv cannot be had or fails, pip
does it, so that every setting that works for the caller's pip works here too. Both run in
the step's own folder, from which the caller wrote any relative path in those settings.
"""

import importlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from sysconfig import get_path

from hardgate.action.pip_settings import as_variables, install_settings, uv_settings
from hardgate.action.theme_wheel import unpack_theme
from hardgate.clients.files import write_whole
from hardgate.messages import Keyword, Message
from hardgate.model.errors import refuse
from hardgate.model.version import VERSION
from hardgate.report.plain import plain
from hardgate.store.remote import TOKEN_VARIABLE

_LOCKS = Path(__file__).resolve().parents[3] / "requirements/action"
_LOCKED = ("--no-deps", "--require-hashes")
_PIN = re.compile(r"^(\w.*?) \\$", re.MULTILINE)
# The caller's index and proxy settings apply, but not those that choose what goes where.
_OVERRULED = {
    "PIP_CONSTRAINT": os.devnull,
    "PIP_USER": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
}
_WITHHELD = ("PIP_PREFIX", "PIP_TARGET", TOKEN_VARIABLE)


class Installer:
    def __init__(self, venv: Path) -> None:
        self._venv = venv
        self._installed: list[Path] = []
        self._env = {k: v for k, v in os.environ.items() if k not in _WITHHELD} | _OVERRULED

    @classmethod
    def of_action(cls) -> "Installer | None":
        """None where this Python is not the one that scripts/action-install made."""
        return cls(Path(sys.prefix)) if Path(sys.prefix, "base-python").is_file() else None

    def install_locked(self, *parts: str) -> None:
        """Each part names a lock file in requirements/action."""
        if not parts:
            return
        locks, names = [*map(_lock, parts)], [*map(Keyword, parts)]
        arguments = [*_LOCKED, *(f"--requirement={lock}" for lock in locks)]
        if not self._install(arguments, partial(Message, "action.install.packages", parts=names)):
            raise refuse("not_installed", Message("action.install.packages_failed", parts=names))
        self._installed += locks

    def install_site(self) -> None:
        with ThreadPoolExecutor(1) as pool:
            theme = pool.submit(self._fetch_theme)
            self.install_locked("site")
        if not theme.result():
            self.install_locked("theme")

    def install_plugins(self, requirements: Sequence[str]) -> None:
        """They cannot replace a locked package, nor fetch another project named Hardgate."""
        metadata = Path(get_path("purelib"), f"hardgate-{VERSION}.dist-info/METADATA")
        metadata.parent.mkdir(exist_ok=True)
        metadata.write_text(f"Metadata-Version: 2.1\nName: hardgate\nVersion: {VERSION}\n")
        pins = [pin for lock in self._installed for pin in _PIN.findall(lock.read_text())]
        with tempfile.TemporaryDirectory(prefix="hardgate-") as scratch:
            wanted, constraints = Path(scratch, "plugins.txt"), Path(scratch, "constraints.txt")
            wanted.write_text("\n".join(requirements), "utf-8")
            constraints.write_text("\n".join([f"hardgate=={VERSION}", *pins]))
            arguments = [f"--requirement={wanted}", f"--constraint={constraints}"]
            if not self._install(arguments, partial(Message, "action.install.plugins")):
                raise refuse("not_installed", Message("action.install.plugins_failed"))

    def _install(self, arguments: Sequence[str], success: Callable[..., Message]) -> bool:
        started = time.monotonic()
        if self._with_uv(arguments):
            tool = "uv"
        elif self._with_pip(arguments):
            tool = "pip"
        else:
            return False
        importlib.invalidate_caches()
        print(success(tool=Keyword(tool), seconds=time.monotonic() - started), flush=True)
        return True

    def _with_uv(self, arguments: Sequence[str]) -> bool:
        with ThreadPoolExecutor(1) as pool:
            settings = pool.submit(self._settings)
            program = self._uv
        if not program.exists():
            return False
        options, env = uv_settings(settings.result(), self._env)
        # A cache beside the environment lets uv link its files instead of copying them.
        place = (f"--python={sys.executable}", f"--cache-dir={self._venv.parent / 'cache'}")
        done = _run([str(program), "pip", "install", "-q", *place, *options, *arguments], env)
        if done.returncode:
            _log(done, Message("action.install.uv_failed"))
        return not done.returncode

    def _with_pip(self, arguments: Sequence[str]) -> bool:
        place = [] if sys.executable in self._pip else [f"--python={sys.executable}"]
        done = _run([*self._pip, *place, "install", "-q", "--no-compile", *arguments], self._env)
        if done.returncode:
            _log(done, Message("action.install.pip_failed"))
        return not done.returncode

    @cached_property
    def _pip(self) -> list[str]:
        """The runner's own, as making one for the environment takes seconds."""
        base = (self._venv / "base-python").read_text().rstrip("\n")
        # An older one cannot install into another environment.
        recent = "import pip; assert int(pip.__version__.split('.')[0]) >= 23"
        for python in (base, sys.executable):
            if not _run([python, "-I", "-c", recent], self._env).returncode:
                return [python, "-I", "-m", "pip"]
        if _run([sys.executable, "-I", "-m", "ensurepip"], self._env).returncode:
            raise refuse("not_installed", Message("action.install.no_pip"))
        return [sys.executable, "-I", "-m", "pip"]

    @cached_property
    def _uv(self) -> Path:
        """Where it is, if it could be had."""
        folder = self._venv.parent / "uv"
        if not folder.exists():
            wanted = (*_wheel_of("uv"), f"--target={folder}")
            _run([*self._pip, "install", "-q", "--no-compile", *wanted], self._env)
        return folder / "bin/uv"

    def _settings(self) -> dict[str, str]:
        """Asked for once, as pip is slow to start. Only this user can read the environment."""
        listing = self._venv / "pip-settings"
        if not listing.exists():
            write_whole(listing, _run([*self._pip, "config", "list"], self._env).stdout)
        return install_settings(listing.read_text("utf-8"))

    def _fetch_theme(self) -> bool:
        with tempfile.TemporaryDirectory(prefix="hardgate-") as scratch:
            wanted = (*_wheel_of("theme"), f"--dest={scratch}")
            done = _run(
                [*self._pip, "download", "-q", *wanted], self._env | as_variables(self._settings())
            )
            for wheel in () if done.returncode else Path(scratch).glob("*.whl"):
                unpack_theme(wheel, Path(get_path("purelib")))
                return True
        return False


def _wheel_of(part: str) -> tuple[str, ...]:
    return (*_LOCKED, "--only-binary=:all:", f"--requirement={_lock(part)}")


def _lock(part: str) -> Path:
    return _LOCKS / f"{part}.txt"


def _run(argv: Sequence[str], env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        argv,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _log(done: subprocess.CompletedProcess[str], heading: Message) -> None:
    print(heading, *map(plain, (done.stdout + done.stderr).splitlines()), sep="\n", flush=True)
