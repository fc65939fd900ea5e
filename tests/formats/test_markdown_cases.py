import pytest

DOCUMENT = """\
---
owner: search
---
# Cases

An introduction.

## refund

- prompt: Where is
  my refund?
- **Expected:** `{"route": "billing"}`
- tags:
  - money
  - 退款

---

<!--
## retired
- expected: nothing
-->

## 写代码 ##

Write a function.
Hint: keep it short.

**Category**： code

### Starter

```python
## not a heading
- expected: not a field
```

Underlined
----------
id: third
expected: 010
"""


def test_a_case_a_heading(rows):
    read = rows("a.md", DOCUMENT)
    assert [row.place.line for row in read] == [8, 24, 38]
    assert [row.fields for row in read] == [
        {
            "id": "refund",
            "prompt": "Where is\n  my refund?",
            "expected": {"route": "billing"},
            "tags": ["money", "退款"],
        },
        {
            "id": "写代码",
            "text": "Write a function.\nHint: keep it short.",
            "category": "code",
            "Starter": "## not a heading\n- expected: not a field",
        },
        {"id": "third", "expected": "010"},
    ]


def test_cases_may_have_top_level_headings(fields):
    assert fields("a.md", "# a\none\n# b\n") == [{"id": "a", "text": "one"}, {"id": "b"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("just prose", "no headings"),
        ("## a\n```\n## b\n", "a.md:2: This code block never ends"),
        ("## a\n<!-- x\n## b\n", "a.md:2: This comment never ends"),
        ("## a\n- x: 1\n- x: 2\n", "a.md:3: The key `x` is repeated"),
        ("## group\n### a\n- expected: 1\n", "a.md:2: `a` looks like a case"),
    ],
)
def test_a_refusal_names_its_cause(refusal, content, cause):
    assert cause in refusal("a.md", content)


@pytest.mark.parametrize(
    ("body", "read"),
    [
        ("- x:\n  ```\n  ## b\n\n    c\n  ```", {"x": "## b\n\n  c"}),
        ("### x\n> ```\n> ## b\n> ```", {"x": "## b"}),
        ("### x\n    ```\n    b\n    ```", {"x": "b"}),
        ("x: 1\n---", {"x": 1}),
        ("> # b\n- # c", {"text": "> # b\n- # c"}),
        ("- x: 1\n  <!--\n## b\n-->", {"x": 1}),
        ("<context>\nb", {"text": "<context>\nb"}),
    ],
)
def test_a_value_makes_no_case_and_hides_none(fields, body, read):
    assert fields("a.md", f"## a\n{body}\n##\u3000z") == [{"id": "a", **read}, {"id": "z"}]


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_field_after_another_kind_of_space_is_not_swallowed(fields, space):
    text = f"## a\n- category: x\n-{space}expected:{space}1\n- known\xa0miss: slow\n"
    wanted = {"id": "a", "category": "x", "expected": 1, "known_miss": "slow"}
    assert fields("a.md", text) == [wanted]
