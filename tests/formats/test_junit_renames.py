import pytest

from hardgate.formats.junit.renames import renamed_tests

UUIDS = ["1b4e28ba-2fa1-11d2-883f-0016d3cca427", "6fa459ea-ee8a-3ca4-894e-db77e160355e"]


def rows(*ids):
    """An id that ends in `!` is that of a row which fails."""
    return {f"t::f[{id_.rstrip('!')}]": "wrong" * id_.endswith("!") for id_ in ids}


@pytest.mark.parametrize(
    ("before", "after", "pairs"),
    [
        (["xs0-1", "xs1-3"], ["xs0-0", "xs1-1", "xs2-3"], {"xs0-1": "xs1-1", "xs1-3": "xs2-3"}),
        (["xs0", "xs1!"], ["xs0", "xs1", "xs2!"], {"xs1": "xs2"}),
        (["xs0", "xs1"], ["xs0", "xs1!"], {}),
        (["xs0-1", "xs1-3"], ["xs0-3"], {"xs1-3": "xs0-3"}),
        (["xs0-1", "xs1-3"], ["xs0-1", "xs1-4"], {}),
        (["v1", "v2"], ["v0", "v1", "v2"], {}),
        (["1-2"], ["1-3"], {}),
        (UUIDS[:1], UUIDS[1:], dict([UUIDS])),
        (["<A at 0x7f3a2c10>"], ["<A at 0x7f99aa20>"], {"<A at 0x7f3a2c10>": "<A at 0x7f99aa20>"}),
    ],
)
def test_rows_are_followed_where_their_ids_shift_and_not_where_they_were_edited(
    before, after, pairs
):
    found = renamed_tests(rows(*before), rows(*after), lambda _: False)
    assert found == {f"t::f[{old}]": f"t::f[{new}]" for old, new in pairs.items()}


def test_an_id_that_differs_from_run_to_run_is_followed():
    assert renamed_tests(rows("17"), rows("93"), lambda _: True) == {"t::f[17]": "t::f[93]"}
    names = ({"a::adds 0.31": ""}, {"a::adds 0.72": "", "a::takes 0.5": ""})
    assert renamed_tests(*names, lambda _: True) == {"a::adds 0.31": "a::adds 0.72"}


def test_a_test_is_followed_to_another_file():
    before, after = {"a::test_x": "", "a::test_y": ""}, {"b::test_x": "", "a::test_z": ""}
    assert renamed_tests(before, after, lambda _: False) == {"a::test_x": "b::test_x"}
