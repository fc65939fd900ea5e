import random

import pytest

from hardgate.grading.numbers import UnreadableError, last_number, only_number

READINGS = {
    70000: ["2 vans cost $70,000.", "**¥70,000**", "7万元。", "70,000.00", r"\$70,\!000"],
    -5: ["-5", "x=\u22125", "-$5", "$-5", r"-\$5", "US$-5", "答案是－5。", "负5", "negative 5"],
    5: ["3-5", "3\u20135", "$3-$5", "3%-5%", "3天-5天", "2026-01-05", "2026/01/05", "GPT-5", "- 5"],
    0.5: [".5", "is .50.", "1/2", r"\dfrac12", "½", "5e-1", "０．５"],
    3: [
        "1,2,3",
        "1,3",
        "1.2.3",
        "Wait...3",
        "done.3",
        "胜1负3",
        "3千米",
        "3百分点",
        "\x1b[1m3\x1b[0m",
    ],
    1000: ["1e3", r"\boxed{1{,}000}", r"1\,000", "1\u202f000", "１，０００", r"1 \times 10^{3}"],
    200: ["分别是100，200", "100, 200", "1000,200", "0,200", r'{"价格": "200\u5143"}'],
    37.5: ["37.5%", r"37.5\%", "３７．５％", "37 1/2", "37½", r"37\frac{1}{2}"],
    35000: ["3.5万", "3万5千", "3万5000", "3万5", "35 thousand", "2万-3.5万"],
    30005: ["3万零5"],
    -0.75: ["-3/4", r"-\frac{3}{4}", r"\frac{-3}{4}", "第3题是-0.75"],
    25: ["25 cm^2", r"25\text{ cm}^{2}", "25 m²", "2\u200b5"],
    235_000_000: ["2亿3千5百万", "2.35亿", "$235 Million"],
    2 * 10**12: ["2万亿"],
    10**30 + 1: [f"{10**30 + 1:,}"],
    None: ["", "eighteen", "十八", "\x1b[31mno\x1b[0m", "-.", "x^2"],
}


def test_each_spelling_is_read():
    wanted = {text: number for number, texts in READINGS.items() for text in texts}
    assert {text: last_number(text) for text in wanted} == wanted


@pytest.mark.parametrize("text", ["9" * 5000, "1e999999999", "1e309", "1e-399", "1 is 1/0"])
def test_a_number_that_cannot_be_held_is_not_replaced_by_another(text):
    with pytest.raises(UnreadableError):
        last_number(text)


def test_only_a_whole_number_with_its_ornaments_is_one():
    assert {only_number(text) for text in (" 18 ", "$18.", "18%", "18元", r"\boxed{18}")} == {18}
    texts = ("", "3-18", "sqrt(18)", "18x", "1,18", "2026/01/18", "1/0", "18 or so")
    assert {only_number(text) for text in texts} == {None}


def test_any_text_is_read_or_refused():
    chance = random.Random(5)
    pieces = [*"0019,.-/e $%万千零负½^{}１，", r"\frac", "{,}", "000", r"\times10^", " million"]
    for _ in range(3000):
        only_number(text := "".join(chance.choices(pieces, k=chance.randrange(9))))
        number = chance.randrange(-(10**9), 10**9) / 100
        assert last_number(f"{text}; so it is {number:,.2f}.") == number
