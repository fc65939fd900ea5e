"""Unpacks the site's theme without the icons that the site does not show.

They are 14,000 of the 18,000 files that a job would write, and later delete.
"""

import zipfile
from pathlib import Path

from hardgate.clients.files import shipped


def unpack_theme(wheel: Path, packages: Path) -> None:
    settings = (shipped("site") / "mkdocs.yml").read_text("utf-8")

    def is_needed(name: str) -> bool:
        icon = name.partition("/.icons/")[2].removesuffix(".svg")
        return not icon or f"icon: {icon}" in settings

    with zipfile.ZipFile(wheel) as files:
        files.extractall(packages, [name for name in files.namelist() if is_needed(name)])
