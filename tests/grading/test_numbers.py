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
        "这个队共负3场。",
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
    None: ["", "eighteen", "十八", "\x1b[31mno\x1b[0m", "-.", "CO2"],
}
LOOSE_READINGS = {
    -5: [
        "$x = - 5$",
        r"x\approx-5",
        r"x \le-5",
        "气温是零下5度",
        "for minus 5",
        "-USD 5",
        "-RMB 5",
        "答案是 - 5",
    ],
    5: [
        "Answer:\n- 5",
        "> - 5",
        "10 - 5",
        "$3 - $5",
        "胜 3 负 5",
        "3月环比+5%",
        "苹果×5",
        "**Step 1** 5",
        r"x\approx5",
        "USD5",
        "5 m",
        "5K",
        "$5M$",
        "5千牛",
        "5[^1]",
    ],
    -200: [r'{"said": "Temperature:\n-200"}', "[100,-200]", "$-0.2K"],
    200: ["[100,200]", r'{"answer": "\frac{400}{2}"}', r'"\\frac{400}{2}"'],
    -0.5: [r"\boxed{- \frac{1}{2}}", r"\frac{1}{-2}"],
    0.75: ["4分之3", "3 / 4", r"\frac{ 3 }{ 4 }"],
    2.3: ["2 3/10", "2又3/10", "2又10分之3"],
    1_500_000: [
        "1.5×10⁶",
        "1.5 x 10^6",
        "$1.5M",
        "1500k",
        "1 million 500 thousand",
        "15,00,000",
        "1 500 000",
        r"\boxed{1\ 500\ 000}",
        r"1.5\text{ million}",
        "1500千字",
    ],
    44: [
        "44 g of CO2",
        "44 克 H2O",
        "44 g of H_2O",
        "44 米^2",
        "44m2",
        r"44^\circ",
        "44 in Q3",
        r"44 \frac{\text{km}}{\text{h}}",
        r"\sqrt{1936} = 44",
        "1 2 44",
    ],
}


FORMULAS = [
    *(r"\frac{\pi}{2}", r"\frac{\sqrt{3}}{2}", r"\boxed{2\sqrt{3}}", r"\frac{1}{x}", "2π"),
    *(r"\sqrt{3}-2", "sqrt(2)", "2^{10}", "5²", "3x^2", "2x-3", "2 + 3", "5元+3元"),
    *(r"2\times(-3)", "10 minus 5", r"\pm 5", r"0.\overline{3}"),
]


@pytest.mark.parametrize("readings", [READINGS, LOOSE_READINGS])
def test_each_spelling_is_read(readings):
    wanted = {text: number for number, texts in readings.items() for text in texts}
    assert {text: last_number(text) for text in wanted} == wanted


@pytest.mark.parametrize("text", ["9" * 5000, "1e999999999", "1e309", "1e-399", "1 is 1/0"])
def test_a_number_that_cannot_be_held_is_not_replaced_by_another(text):
    with pytest.raises(UnreadableError):
        last_number(text)


def test_no_part_of_a_formula_is_read():
    for formula in FORMULAS:
        with pytest.raises(UnreadableError):
            pytest.fail(f"{formula} gave {last_number(f'Step 1 gives {formula}.')}")
        assert last_number(f"{formula} = 7") == 7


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
