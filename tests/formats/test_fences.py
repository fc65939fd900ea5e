import pytest

from hardgate.formats.fences import fenced_blocks

CODE = 'def f():\n    """\n    ```\n    f()\n    ```\n    """\n\n\treturn "\0"\n'
PLACES = {
    "alone": ("", ""),
    "in a tag": ("<answer>\n", ""),
    "under an item": ("1. Save:\n", "   "),
    "under a wrapped item": ("1. Save this\n   as main.py:\n\n", "    "),
    "deep under an item": ("- Save:\n", "        "),
    "in an inner list": ("- a\n  - b\n\n", "    "),
    "in a quote": ("", "> "),
    "in a quoted list": ("> - a\n", ">   "),
    "in a listed quote": ("- a\n", "  > "),
}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("closing", ["```\n", ""])
@pytest.mark.parametrize("place", PLACES)
def test_a_fence_is_found_wherever_it_stands(place, closing, end):
    before, margin = PLACES[place]
    block = "".join(margin + line for line in f"```Python\n{CODE}{closing}".splitlines(True))
    found = list(fenced_blocks((before + block).replace("\n", end)))
    assert found == [("python", CODE.replace("\n", end))]


@pytest.mark.parametrize(
    ("reply", "texts"),
    [
        ("- ```\n  a\n  ```\n* ```\n  b\n  ```", ["a\n", "b\n"]),
        ("1. Run:\n   ```\na\n\tb\n```\n2. Then:\n   ```\n   c\n   ```", ["a\n\tb\n", "c\n"]),
        ("````\n```\na\n```\n````", ["```\na\n```\n"]),
        ("> ```\n> a\n\nprose", ["a\n"]),
        ("```\ncut(", ["cut("]),
        ("```", [""]),
        (CODE, []),
        ("/**\n * ```js\n * f()\n * ```\n */\nfunction f() {}\n", []),
    ],
)
def test_fences_as_models_write_them(reply, texts):
    assert [block.text for block in fenced_blocks(reply)] == texts
