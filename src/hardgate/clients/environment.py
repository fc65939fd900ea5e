"""What a target inherits of our environment, and which of that is secret."""

import fnmatch
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

PASSED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "CI", "XDG_*_HOME"),
    *("LANG", "LANGUAGE", "LC_*", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "http_proxy", "https_proxy", "no_proxy"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PIP_*", "VIRTUAL_ENV", "CONDA_PREFIX"),
    *("PYENV_ROOT", "PYENV_VERSION", "JAVA_HOME", "GOPATH", "GOROOT", "CARGO_HOME", "RUSTUP_HOME"),
)
_TOKENS = ("HARDGATE_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
_NEVER_PASSED = (*_TOKENS, "HARDGATE_LANGUAGE")
_SECRET_NAME = lazy_pattern(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|SESSION", re.IGNORECASE)
_URL_PASSWORD = lazy_pattern(r"://[^/:@\s]*:([^/@\s]{4,})@")
_SHORTEST_NAMED_SECRET, _SHORTEST_SECRET = 4, 8


def inherited(pass_env: Iterable[str]) -> dict[str, str]:
    # Python trusts a cached module whose source has the same size and second, and litters trees.
    return {"PYTHONDONTWRITEBYTECODE": "1", **_matching((*PASSED, *pass_env))}


def overlaid(env: Mapping[str, str], own: Mapping[str, Json]) -> dict[str, str]:
    """With a suite's `env` on top, in which `null` unsets a variable."""
    return {name: as_text(value) for name, value in {**env, **own}.items() if value is not None}


@cache
def users_python(search_path: str | None) -> str:
    return "python" if shutil.which("python", path=search_path) else "python3"


def secrets(pass_env: Iterable[str]) -> set[str]:
    """The values of `pass_env`, but for paths and short settings such as `DEBUG=1`."""
    found = {word for value in _matching(PASSED).values() for word in _URL_PASSWORD.findall(value)}
    for name, value in _matching(pass_env).items():
        if _SECRET_NAME.search(name):
            secret = len(value) >= _SHORTEST_NAMED_SECRET
        else:
            secret = len(value) >= _SHORTEST_SECRET and not _is_setting(name, value)
        if secret:
            found.update((value, value.strip()))
    return found - {""}


def emptied(pass_env: Sequence[str]) -> list[str]:
    """The variables of `pass_env` that are set to nothing. A glob counts only for secrets."""
    empty = (name for name, value in _matching(pass_env).items() if not value)
    return sorted(name for name in empty if name in pass_env or _SECRET_NAME.search(name))


def _is_setting(name: str, value: str) -> bool:
    usual = any(fnmatch.fnmatchcase(name, pattern) for pattern in PASSED)
    return usual or (value.startswith("/") and os.path.exists(value.split(os.pathsep)[0]))


def _matching(patterns: Iterable[str]) -> dict[str, str]:
    names, wanted = list(os.environ), set[str]()
    for pattern in patterns:
        wanted.update(fnmatch.filter(names, pattern) if "*" in pattern else [pattern])
    wanted.difference_update(_NEVER_PASSED)
    return {name: os.environ[name] for name in names if name in wanted}
