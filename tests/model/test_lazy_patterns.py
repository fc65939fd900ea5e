"""Patterns that are compiled on first use."""

import importlib.util
import pkgutil
import re

import hardgate
from hardgate.model.lazy_patterns import lazy_pattern


def test_it_matches_with_its_flags():
    pattern = lazy_pattern("^b+", re.IGNORECASE | re.MULTILINE)
    assert (pattern.findall("a\nBb"), pattern.sub("-", "b c")) == (["Bb"], "- c")


def test_every_pattern_in_the_source_compiles():
    kind = type(lazy_pattern(""))
    names = [module.name for module in pkgutil.walk_packages(hardgate.__path__, "hardgate.")]
    sources = {name: importlib.util.find_spec(name).loader.get_source(name) for name in names}
    modules = (importlib.import_module(n) for n in names if "lazy_pattern(" in sources[n])
    patterns = [value for m in modules for value in vars(m).values() if isinstance(value, kind)]
    assert len([re.compile(pattern.pattern, pattern.flags) for pattern in patterns]) > 100
