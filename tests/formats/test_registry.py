import pytest

from hardgate.formats.registry import FORMATS, formats_for, recorded_format
from hardgate.model.errors import InputError


@pytest.mark.parametrize("name", [n for n in formats_for("recording") if FORMATS[n].suffixes])
def test_each_suffix_names_its_recording(name):
    assert {recorded_format({"file": f"a.{suffix}"}) for suffix in FORMATS[name].suffixes} == {name}


def test_a_format_plays_only_its_roles(refusal):
    assert "not a format of case files" in refusal("a", "x", format="junit")
    assert "a supported format" in refusal("a.trec", "x")
    with pytest.raises(InputError, match="not a format of recorded outputs"):
        recorded_format({"file": "a", "format": "markdown"})
