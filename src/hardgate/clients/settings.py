"""Which variables can change a result, in a form that two jobs can compare and all may read."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from hardgate.clients.environment import PASSED, inherited
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, digest

_ALWAYS = (
    *("TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_MESSAGES", "LC_MONETARY"),
    *("LC_NUMERIC", "LC_TIME", "PYENV_VERSION"),
)
"""Every target inherits these. The rest of PASSED say where things are on one machine."""
_OF_ONE_JOB = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TMP", "TEMP", "PWD", "OLDPWD"),
    *("_", "SHLVL", "HOSTNAME", "DISPLAY", "COLUMNS", "LINES", "WINDOWID", "STY", "GPG_TTY"),
    *("TERM", "TERM_*", "ITERM_*", "TMUX*", "SSH_*", "VSCODE_*", "XDG_*", "DBUS_*"),
    *("GITHUB_*", "RUNNER_*", "ACTIONS_*", "HARDGATE_*", "ImageVersion", "INVOCATION_ID"),
    *("JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "PYTEST_CURRENT_TEST"),
    *("CI_JOB_*", "CI_NODE_*", "CI_RUNNER_*", "CI_CONCURRENT_*", "CI_BUILDS_DIR", "BUILDKITE_*"),
    *("CIRCLE_*", "BUILD_ID", "BUILD_NUMBER", "BUILD_TAG", "BUILD_URL", "EXECUTOR_NUMBER"),
)
_CREDENTIAL = lazy_pattern(
    r"(?:(?:^|_)(?:KEY|PASS|PAT|PWD|JWT|AUTH|AUTHORIZATION|COOKIE|SESSION)|APIKEY|TOKEN|SECRET"
    r"|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(?:_ID|_FILE|_BASE|_?\d+)?$"
    r"|(?:^|_)(?:API_KEYS?|ACCESS_TOKEN|SECRET_KEY)_(?!HEADER|NAME|ENV)",
    re.IGNORECASE,
)
_NO_CREDENTIAL = lazy_pattern(
    r"(?:^|_)(?:SORT|CACHE|PARTITION|PRIMARY|ANSWER|PROMPT|CONFIG|FEATURE|FLAG|VARIANT|EXPERIMENT"
    r"|STOP|START|END|EOS|BOS|PAD|MAX|MIN|PER|USE|SKIP|ENABLE|DISABLE|REQUIRE)_[A-Z]+$",
    re.IGNORECASE,
)
_SWITCHES = ("", "0", "1", "true", "false", "on", "off", "yes", "no", "none")
_URL_PASSWORD = lazy_pattern(r"(://[^/:@\s]*):[^/@\s]*@")


def short_digest(value: Json) -> str:
    """Sixteen bits: enough to notice a change, and too few to tell which guess at it is right."""
    return digest(value)[:4]


def comparable(name: str, value: str) -> str:
    """A credential is rotated, or made for one job. All that counts is whether there is one."""
    is_credential = _CREDENTIAL.search(name) and not _NO_CREDENTIAL.search(name)
    if is_credential and value.lower() not in _SWITCHES:
        return "set"
    return _URL_PASSWORD.sub(r"\1@", value)


def variables(pass_env: Iterable[str], pinned: Collection[str], root: Path) -> dict[str, str]:
    """Digests of each that is set. `pinned` are those that the suite's `env` overrides."""
    asked = set(pass_env)

    def counts(name: str) -> bool:
        if name in pinned or name not in os.environ:
            return False
        by_glob = _is_among(name, asked) and not _is_among(name, PASSED)
        return (by_glob or name in asked or name in _ALWAYS) and not _is_among(name, _OF_ONE_JOB)

    return {n: _digests(n, value, root) for n, value in inherited(asked).items() if counts(n)}


def is_same(one: str, other: str) -> bool:
    """Takes what `variables` gives for a variable."""
    return not set(one.split()).isdisjoint(other.split())


def _digests(name: str, value: str, root: Path) -> str:
    """Of the value and, where it names a folder that each job has its own of, of the rest too."""
    value = comparable(name, value)
    own = {str(root): "<root>"} | {
        folder: f"<{variable}>"
        for variable in ("RUNNER_TEMP", "TMPDIR", "HOME")
        if (folder := os.environ.get(variable, "").rstrip("/"))
    }
    pattern = rf"(?<![\w.\-/])(?:{'|'.join(map(re.escape, own))})(?![\w.\-])"
    forms = (value, re.sub(pattern, lambda found: own[found[0]], value))
    return " ".join(short_digest([name, form]) for form in dict.fromkeys(forms))


def _is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
