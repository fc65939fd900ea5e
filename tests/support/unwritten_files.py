"""Notices a read of a baseline's file that a partial checkout has not written yet."""

import builtins
import io
import os
import subprocess
import sys
from os import lstat

import pytest

from hardgate.baseline.checkout import Checkout

_LISTS = ("scandir", "listdir")
_READERS = (
    *((os, name) for name in ("stat", "lstat", "access", "readlink", "open", *_LISTS)),
    *((io, "open"), (builtins, "open")),
)


@pytest.fixture
def unwritten_files(monkeypatch):
    """Fails the test after any such read, and after a program that was led to such a checkout.
    It gives the checkouts that began as partial ones."""
    checkouts, misreads = [], []

    def watched(function, *, lists):
        def call(path=".", *rest, **options):
            is_removal = "rmtree" in sys._getframe(1).f_code.co_name
            if isinstance(path, str | os.PathLike) and not is_removal:
                misreads.extend(path for each in checkouts if _misreads(each, path, lists=lists))
            return function(path, *rest, **options)

        return call

    def start(self, *arguments, **options):
        real_start(self, *arguments, **options)
        if not self.is_whole and self.modes:
            checkouts.append(self)

    def run(self, argv, *rest, **options):
        given = str([argv, options.get("cwd"), options.get("env")]) if argv[0] != "git" else ""
        partial = (each.repository.root.parent for each in checkouts if not each.is_whole)
        misreads.extend(argv for folder in partial if str(folder) in given)
        real_run(self, argv, *rest, **options)

    real_start, real_run = Checkout.__init__, subprocess.Popen.__init__
    monkeypatch.setattr(Checkout, "__init__", start)
    monkeypatch.setattr(subprocess.Popen, "__init__", run)
    for module, name in _READERS:
        monkeypatch.setattr(module, name, watched(getattr(module, name), lists=name in _LISTS))
    yield checkouts
    assert not misreads


def _misreads(checkout, path, *, lists):
    root, path = checkout.repository.root, os.path.normpath(path)
    if checkout.is_whole or not f"{path}/".startswith(f"{root}/"):
        return False
    unwritten = [f"{root}/{name}/" for name in checkout.modes if not _exists(f"{root}/{name}")]
    is_incomplete = any(file.startswith(f"{path}/") for file in unwritten)
    return f"{path}/".startswith(tuple(unwritten)) or (
        is_incomplete and (lists or not _exists(path))
    )


def _exists(path):
    try:
        return bool(lstat(path))
    except OSError:
        return False
