"""Installs packages into the action's private environment.

uv does the work, since it is several times quicker than pip. Where uv cannot be had or fails, pip
does it, so that every setting that works for the caller's pip works here too. Both run in
the step's own folder, from which the caller wrote any relative path in those settings.
"""

import ast
import importlib
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from sysconfig import get_path

from hardgate.clients.files import shipped, write_whole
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
_SECTIONS = ("global", "install", ":env:")
"""Of `pip config list`. A later one overrides an earlier one."""
_SETTING = re.compile(r"^([^.=\n]+)\.([\w-]+)=(['\"].*)$", re.MULTILINE)
_TRUE = ("1", "y", "yes", "t", "true", "on")
# Addresses may hold passwords, so they go in variables and not on the command line.
_UV_VARIABLES = {
    "index-url": ("UV_INDEX_URL",),
    "extra-index-url": ("UV_EXTRA_INDEX_URL",),
    "trusted-host": ("UV_INSECURE_HOST",),
    "proxy": ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"),
    "cert": ("SSL_CERT_FILE",),
    "client-cert": ("SSL_CLIENT_CERT",),
}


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
        options, env = _uv_settings(settings.result(), self._env)
        # A cache beside the environment lets uv link its files instead of copying them.
        place = (f"--python={sys.executable}", f"--cache-dir={self._venv.parent / 'cache'}")
        argv = [str(program), "pip", "install", "-q", *place, *options, *arguments]
        return _succeeds(argv, env, Message("action.install.uv_failed"))

    def _with_pip(self, arguments: Sequence[str]) -> bool:
        place = [] if sys.executable in self._pip else [f"--python={sys.executable}"]
        argv = [*self._pip, *place, "install", "-q", "--no-compile", *arguments]
        return _succeeds(argv, self._env, Message("action.install.pip_failed"))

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
        """Those that `pip install` would use. They are asked for once, as pip is slow to start,
        and kept in the environment, which only this user can read."""
        listing = self._venv / "pip-settings"
        if not listing.exists():
            write_whole(listing, _run([*self._pip, "config", "list"], self._env).stdout)
        found = _SETTING.findall(listing.read_text("utf-8"))
        return {
            name: " ".join(ast.literal_eval(value).split())
            for wanted in _SECTIONS
            for section, name, value in found
            if section == wanted
        }

    def _fetch_theme(self) -> bool:
        with tempfile.TemporaryDirectory(prefix="hardgate-") as scratch:
            wanted = (*_wheel_of("theme"), f"--dest={scratch}")
            # With these, `pip download` goes where `pip install` would.
            env = {f"PIP_{k.upper().replace('-', '_')}": v for k, v in self._settings().items()}
            done = _run([*self._pip, "download", "-q", *wanted], self._env | env)
            wheel = None if done.returncode else next(Path(scratch).glob("*.whl"), None)
            if wheel:
                _unpack_theme(wheel)
        return wheel is not None


def _wheel_of(part: str) -> tuple[str, ...]:
    return (*_LOCKED, "--only-binary=:all:", f"--requirement={_lock(part)}")


def _lock(part: str) -> Path:
    return _LOCKS / f"{part}.txt"


def _run(argv: Sequence[str], env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        argv, env=env, input="", capture_output=True, encoding="utf-8", errors="replace"
    )


def _succeeds(argv: Sequence[str], env: Mapping[str, str], failure: Message) -> bool:
    """Only a command that fails is shown in the log."""
    done = _run(argv, env)
    if done.returncode:
        print(failure, *map(plain, (done.stdout + done.stderr).splitlines()), sep="\n", flush=True)
    return not done.returncode


def _uv_settings(
    pip: Mapping[str, str], given: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """uv's options and variables, as it reads neither pip's files nor its variables."""
    env = {name: value for name, value in given.items() if not name.startswith("UV_")}
    for name, variables in _UV_VARIABLES.items():
        if pip.get(name):
            env |= dict.fromkeys(variables, pip[name])
    if links := pip.get("find-links"):
        env["UV_FIND_LINKS"] = ",".join(link.replace(",", "%2C") for link in links.split())
    # Like pip, look at every index and trust the system's certificates.
    options = ["--no-config", "--index-strategy=unsafe-best-match", "--system-certs"]
    if pip.get("no-index", "").lower() in _TRUE:
        options.append("--no-index")
    return options, env


def _unpack_theme(wheel: Path) -> None:
    """Without the icons that the site does not show: they are 14,000 of the 18,000 files that a job
    would write, and later delete."""
    settings = (shipped("site") / "mkdocs.yml").read_text("utf-8")

    def is_needed(name: str) -> bool:
        icon = name.partition("/.icons/")[2].removesuffix(".svg")
        return not icon or f"icon: {icon}" in settings

    with zipfile.ZipFile(wheel) as files:
        needed = [name for name in files.namelist() if is_needed(name)]
        files.extractall(get_path("purelib"), needed)
