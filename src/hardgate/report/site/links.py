"""Where each page of the site lives, relative to its root.

Names come from users, so a file name holds only allow-listed characters, and a digest whenever
that lost something.
"""

import hashlib
import re

_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def slug(name: str) -> str:
    """A file name for `name` that no other name gets, even where case is ignored."""
    if _PLAIN.fullmatch(name) and name == name.lower() and name not in ("index", "readme"):
        return name
    digest = hashlib.sha256(name.encode("utf-8", "surrogatepass")).hexdigest()[:10]
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:48]
    return f"{readable}-{digest}".lstrip("-")


def change_page(run_id: str) -> str:
    return f"changes/{slug(run_id)}.html"


def suite_page(name: str) -> str:
    return f"suites/{slug(name)}.html"


def badge(name: str) -> str:
    return f"badges/{slug(name)}.svg"


def summary(run_id: str) -> str:
    return f"downloads/runs/{slug(run_id)}.json"


def case_anchor(suite: str, case: str) -> str:
    return f"case.{slug(suite)}.{slug(case)}"


def web_address(text: str | None) -> str | None:
    """`text` where it is safe to link to."""
    return text if text and re.fullmatch(r"https?://[^\s<>\"]+", text) else None


def short_commit(text: str) -> str:
    """A commit's id as people write it; any other text as it is."""
    return text[:7] if re.fullmatch(r"[0-9a-f]{40,64}", text) else text
