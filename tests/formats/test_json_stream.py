import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardgate.formats import json_stream
from hardgate.formats.source import Source
from hardgate.model.errors import InputError

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=90),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("stream") / "log.json"

    def read(content):
        path.write_bytes(content)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(json_stream, "_CHUNK", 3)
            return list(json_stream.members(Source(path, "log.json"), [()]))

    return read


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=4), st.sampled_from([None, 1]), st.booleans())
def test_any_split_into_chunks_gives_what_the_standard_decoder_does(read, items, indent, ascii):
    text = json.dumps({"items": items, "last": 12.5e3}, indent=indent, ensure_ascii=ascii)
    found = [(keys, value) for keys, value, _ in read(text.encode())]
    assert found == [*((("items", "*"), item) for item in items), (("last",), 12.5e3)]


def test_a_file_that_is_cut_anywhere_says_so(read):
    whole = json.dumps({"a": [{"b": "中\\n", "c": [True, None, -1.5]}, 2], "d": float("nan")})
    for end in range(len(whole)):
        with pytest.raises(InputError, match="cut off"):
            read(whole[:end].encode())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["BOM", "UTF-16", "CRLF", "gzip"],
)
def test_values_and_lines_do_not_depend_on_how_it_was_saved(read, saved):
    assert read(saved('{"a": [\n"北京",\n2]}')) == [(("a", "*"), "北京", 2), (("a", "*"), 2, 3)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"a": [1 2]}', "Expecting ']'"),
        ('{"a": 1} {}', "Extra data"),
        ('{"a": [{"b": oops' + " " * 99 + "}]}", "Expecting value"),
        ('{"a": [' + "[" * 99_999, "nested deeper"),
    ],
    ids=["no comma", "two documents", "no value", "too deep"],
)
def test_other_damage_is_named(read, text, said):
    with pytest.raises(InputError, match=said):
        read(text.encode())
