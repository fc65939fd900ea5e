import pytest

from hardgate.clients.reasoning import split_reasoning

DRAFT, FINAL = "```python\nreturn 1\n```\n", "```python\nreturn 2\n```\n"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Fraud? No.</think>billing", "billing"),
        ("\n<think>\nFraud?\n</think>\n\nbilling", "billing"),
        ("<think>\n\n</think>\n\nbilling", "billing"),
        ("<think> maybe fraud </think> billing", "billing"),
        ("<think>a</think><think>b</think>billing", "billing"),
        ("<think>a</think>\r\n\r\n    return 2\r\n", "    return 2\r\n"),
        ("Fraud? No.</think>billing", "billing"),
        ("It's fraud, or isn't it?</think>It's billing", "It's billing"),
        ('Say "fraud"? No. </think> "billing"', '"billing"'),
        ("so it is 4 </think>\n\n5", "5"),
        ("是欺诈吗？不是。</think>账单", "账单"),
        ('{"a": 1}</think>{"a": 2}', '{"a": 2}'),
        ("a\n</think>\nb\n</think>\nbilling", "billing"),
        ("<think>a</think>\nNo risk.\n</think>\nMore?", "No risk.\nMore?"),
        ("Sure.\n<think>fraud</think>\nbilling", "Sure.\nbilling"),
        ("Sure! <think>fraud</think> billing", "Sure! billing"),
        ("billing\n<think>or fraud</think>", "billing\n"),
        (f"Try:\n{DRAFT}No.\n</think>\n{FINAL}", FINAL),
        (f"Try:\n```python\nreturn 1\n</think>\n{FINAL}", FINAL),
        (f'<think>He said "fraud</think>{FINAL}', FINAL),
        ("<think>Split at `</think>`, or </think> in short.\n</think>\nbilling", "billing"),
        ('<think>a</think>text.split("</think>")[-1]', 'text.split("</think>")[-1]'),
        ("[THINK]Fraud?[/THINK]billing", "billing"),
        ("◁think▷Fraud?◁/think▷billing", "billing"),
        ("<seed:think>Perhaps fraud, or", ""),
        ("<|channel|>analysis<|message|>a<|end|><|channel|>final<|message|>billing", "billing"),
        ("<think>Perhaps fraud, or", ""),
        ("<think>It ends at `</think>`, so", ""),
        ("Let me see.\n<think>\nPerhaps fraud", ""),
        ("Perhaps fraud.\n</think>\n", ""),
    ],
)
def test_reasoning_is_no_part_of_the_answer(text, answer):
    said = split_reasoning(text)
    assert (said.answer, said.only_reasons) == (answer, not answer)
    assert split_reasoning(answer).answer == answer


@pytest.mark.parametrize(
    "text",
    [
        " billing\n",
        'def strip(s):\n    return re.sub(r"<think>.*?</think>", "", s)\n',
        "def strip(s):\n    return s.split('</think>')[-1]\n",
        "def strip(s):\n    return re.sub(r'(?s).*</think>', '', s)  # up to </think>\n",
        'SAMPLE = """\n<think>\nhm\n</think>\nok\n"""\n',
        "s.replace(/<think>[\\s\\S]*?<\\/think>/g, '')",
        "sed -e /<think>/,/</think>/d",
        "A reply looks so:\n```xml\n<think>\nhm\n</think>\nok\n```\nStrip the first part.",
        "Models wrap their reasoning in <think>...</think> tags.",
        "The reasoning ends at </think> and the answer follows.",
        "It starts with <think> and may never end.",
        "用</think>标签结束思考。",
        "Magistral opens with [THINK].",
        "Use `<think>` and `</think>`.",
        "Two tags:\n<think> opens the passage.",
        "- <think>: opens\n- </think>: closes",
        "推理写在<think>和</think>之间，以“</think>”结束。",
        '{"tag": "</think>", "open": "<think>"}',
    ],
)
def test_a_mention_of_the_tag_is_left_alone(text):
    assert split_reasoning(text) == (text, None)


def test_all_that_was_removed_is_kept():
    said = split_reasoning("one</think><think>two</think>ok", "apart")
    assert said == ("ok", "apart\none\ntwo")


def test_tags_that_a_prompt_asks_for_stay_in_the_output_and_out_of_the_artifact(quick):
    say = f"<thinking>\n{DRAFT}</thinking>\n{FINAL}"
    assert split_reasoning(say) == (say, None)
    checks = [{"at": "artifact.text", "contains": f"return {n}"} for n in (1, 2)]
    assert quick.printing(say, checks, artifact={"extract": "code"}) == ["fail", "pass"]
