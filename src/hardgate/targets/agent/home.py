"""A home for one trial, which has none of the user's skills, memory or settings."""

import os
from collections.abc import Mapping
from pathlib import Path

_FOLDERS = {
    "HOME": "",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "TMPDIR": "tmp",
}
HOME = "<home>"
"""Stands for a trial's home in what is kept."""
OWN_VARIABLES = frozenset(_FOLDERS)
_PROGRAMS = {
    "PYENV_ROOT": ".pyenv",
    "PYTHONUSERBASE": ".local",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "NVM_DIR": ".nvm",
    "NODENV_ROOT": ".nodenv",
    "VOLTA_HOME": ".volta",
    "npm_config_cache": ".npm",
    "npm_config_userconfig": ".npmrc",
    "RBENV_ROOT": ".rbenv",
    "RUSTUP_HOME": ".rustup",
    "CARGO_HOME": ".cargo",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "MISE_CONFIG_DIR": ".config/mise",
    "PLAYWRIGHT_BROWSERS_PATH": ".cache/ms-playwright",
}
"""Where installers and version managers look in the real home, and the variables that say so."""
_VERSIONS = ".tool-versions"
"""No variable says where asdf finds this."""


def furnish(home: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Makes its folders, and gives the environment that leads there."""
    own = {variable: home / folder for variable, folder in _FOLDERS.items()}
    for folder in own.values():
        folder.mkdir(parents=True, exist_ok=True)
    programs = {}
    if real := env.get("HOME"):
        for variable, usual in _PROGRAMS.items():
            if os.path.exists(path := os.environ.get(variable) or os.path.join(real, usual)):
                programs[variable] = path
        if os.path.isfile(versions := os.path.join(real, _VERSIONS)):
            (home / _VERSIONS).symlink_to(versions)
    return {**programs, **env, **{variable: str(folder) for variable, folder in own.items()}}
