"""Turns the caller's pip settings into uv's, as uv reads neither pip's files nor its variables."""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

_SECTIONS = ("global", "install", ":env:")
"""A later one overrides an earlier one."""
_LINE = re.compile(r"^([^.=\n]+)\.([\w-]+)=(['\"].*)$", re.MULTILINE)
_TRUE = ("1", "y", "yes", "t", "true", "on")
# Addresses may hold passwords, so they go in variables and not on the command line.
_VARIABLES = {
    "index-url": ("UV_INDEX_URL",),
    "extra-index-url": ("UV_EXTRA_INDEX_URL",),
    "trusted-host": ("UV_INSECURE_HOST",),
    "proxy": ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"),
    "cert": ("SSL_CERT_FILE",),
    "client-cert": ("SSL_CLIENT_CERT",),
}


class UvSettings(NamedTuple):
    options: list[str]
    env: dict[str, str]


def install_settings(listing: str) -> dict[str, str]:
    """Those that `pip install` would use. `listing` is what `pip config list` printed."""
    found = _LINE.findall(listing)
    return {
        name: " ".join(ast.literal_eval(value).split())
        for wanted in _SECTIONS
        for section, name, value in found
        if section == wanted
    }


def as_variables(pip: Mapping[str, str]) -> dict[str, str]:
    """With these, any command of pip's goes where `pip install` would."""
    return {f"PIP_{name.upper().replace('-', '_')}": value for name, value in pip.items()}


def uv_settings(pip: Mapping[str, str], environment: Mapping[str, str]) -> UvSettings:
    env = {name: value for name, value in environment.items() if not name.startswith("UV_")}
    env |= {each: pip[name] for name in _VARIABLES if pip.get(name) for each in _VARIABLES[name]}
    if pip.get("find-links"):
        env["UV_FIND_LINKS"] = ",".join(
            link.replace(",", "%2C") for link in pip["find-links"].split()
        )
    # Like pip, look at every index and trust the system's certificates.
    options = ["--no-config", "--index-strategy=unsafe-best-match", "--system-certs"]
    if pip.get("no-index", "").lower() in _TRUE:
        options.append("--no-index")
    return UvSettings(options, env)
