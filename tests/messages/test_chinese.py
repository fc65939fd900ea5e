"""Messages that are put together from parts read as Chinese throughout."""

import re

import pytest

from hardgate.messages import Message, sentences, verbatim
from hardgate.messages.catalogue import whole_catalogue

CHINESE = {"HARDGATE_LANGUAGE": "zh"}
CASE = {"id": "甲", "say": "好", "expected": "好"}
BROKEN_SCRIPT = {"script": ["./no-such-script"]}


def reasons(done):
    return [reason["message"] for reason in done.report["reasons"]]


def said(quick, *words):
    done = quick.hardgate(*words, env=CHINESE)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("items", "english", "chinese"),
    [("a", "a", "a"), ("ab", "a and b", "a 和 b"), ("abc", "a, b and c", "a、b 和 c")],
)
def test_a_conjunction_stands_only_before_the_last_item(items, english, chinese):
    message = Message("suite.many_kinds", kinds=list(items))
    assert message.english.endswith(f" {english}.")
    assert message.render("zh").endswith(f" {chinese}。")


def test_a_sentence_that_ends_in_a_value_does_not_run_into_the_next():
    said = sentences(verbatim("ok → no"), verbatim("第一句。"), verbatim("第二句。"))
    assert said.render("zh") == "ok → no 第一句。第二句。"


def test_types_are_listed_without_spaces():
    wanted = [Message(f"validation.type.{name}") for name in ("number", "array", "object")]
    message = Message("validation.wrong_type", key="k", wanted=wanted, actual="x")
    assert "数字、列表或映射" in message.render("zh")


def test_each_term_has_one_word():
    others = (
        "回归|评审|审查|人工评判|复测|仅作提示|仅供参考|期望|两边|双方|改动|合并基点|层级|文件夹"
    )
    assert [key for key, text in whole_catalogue("zh").items() if re.search(others, text)] == []


@pytest.mark.parametrize("per", ["category", "layer"])
def test_a_threshold_names_the_uncategorised_cases_as_the_table_does(quick, per):
    cases = [CASE | {per: "退款"}, CASE | {"id": "乙", "say": "坏"}]
    quick.suite(cases=cases, thresholds={"pass_rate": {"min": 0.5, "per": per}})
    [reason] = reasons(quick.run(env=CHINESE))
    assert "`（未分类）`" in reason


@pytest.mark.parametrize(
    ("check", "keys", "wanted"),
    [
        (
            {"contains": "坏"},
            {"target": {"command": ["false"]}},
            "程序崩溃、超时或没有给出可用的回答",
        ),
        ({"contains": "坏"}, {}, "`output contains` 未通过"),
        (BROKEN_SCRIPT, {}, "`output script` 无法判定：（未保存）"),
    ],
)
def test_a_status_alone_still_tells_a_crash_from_a_failure_and_an_error(quick, check, keys, wanted):
    quick.suite(store="status", cases=[{"id": "甲", "say": "好", "checks": [check]}], **keys)
    assert reasons(quick.run(env=CHINESE)) == [wanted]


@pytest.mark.parametrize(
    "checks", [[{"equals": "坏"}, BROKEN_SCRIPT], [{"equals": "坏", "when": {"equals": "坏"}}]]
)
def test_an_unjudged_case_says_so_once_and_gives_the_cause(quick, checks):
    quick.suite(cases=[{"id": "甲", "say": "好", "checks": checks}])
    [reason] = reasons(quick.run(env=CHINESE))
    assert (reason.count("无法判定"), "→" in reason) == (1, False)


@pytest.mark.parametrize(
    ("output", "check", "wanted"),
    [
        ("好", {"at": "$.a", "equals": 1}, "$.a：1 → （缺失），输出不是 JSON"),
        ('{"a": "true"}', {"at": "$.a", "equals": True}, "true（布尔值） → true（文本）"),
        ('{"a": []}', {"at": "$.a", "min": 1}, "`min` 不适用于列表类型的值"),
    ],
)
def test_a_failure_has_no_english_type_and_no_doubled_brackets(quick, output, check, wanted):
    quick.suite(cases=[{"id": "甲", "say": output, "checks": [check]}])
    [reason] = reasons(quick.run(env=CHINESE))
    assert wanted in reason


def test_what_the_baselines_setup_printed_is_quoted_on_one_line(quick):
    quick.write("setup.sh", "echo 一 >&2; echo 二 >&2; exit 1")
    quick.suite(target={"command": ["echo", "好"], "setup": [["sh", "setup.sh"]]}, cases=[CASE])
    quick.commit()
    quick.write("setup.sh", "true")
    [reason] = reasons(quick.check(env=CHINESE))
    assert reason.endswith("它最后输出的几行： 一 二")


def test_an_unknown_filter_is_reported_without_jinjas_traceback(quick):
    quick.suite(target={"command": ["echo", "{{ id | 大写 }}"]}, cases=[CASE])
    [error] = quick.run(env=CHINESE).errors
    assert "No filter named '大写'。" in error["message"]


def test_a_rate_with_a_full_width_sign_is_told_which_sign_to_use(quick):
    quick.suite(cases=[CASE], thresholds={"pass_rate": "80％"})
    assert re.search(r"错误：a\.eval\.yml:\d+：.*半角", said(quick, "run"), re.DOTALL)


def test_edits_name_labels_and_requirements_in_chinese(quick):
    case = CASE | {"category": "旧", "gate": "门", "scenario": "景"}
    bounds = {"pass_rate": {"min": 0.9, "per": "category"}}
    quick.suite(cases=[case], thresholds=bounds, requires={"gates": ["门"]})
    quick.commit()
    bounds["pass_rate"]["min"] = 0.8
    quick.suite(
        cases=[case | {"category": "新"}], thresholds=bounds, requires={"scenarios": ["景"]}
    )
    edits = "".join(edit["message"] for edit in quick.check(env=CHINESE).report["edits"])
    for words in ("按类别分组", "的类别已修改", "去掉了硬门禁 `门`", "新增了场景 `景`"):
        assert words in edits
    assert "a：" in said(quick, "accept", "--reason", "有意为之")


def test_the_lines_of_other_commands_have_chinese_punctuation(quick):
    weak = {"id": "弱", "say": "好", "checks": [{"not_contains": "无关"}]}
    manual = {"id": "审", "say": "好", "checks": [{"manual": "礼貌"}]}
    quick.suite(cases=[weak, manual, CASE | {"say": "坏"}], requires={"min_cases": 9})
    quick.write("plan.json", "{}")
    quick.run()
    audit = said(quick, "audit")
    assert "a / 弱（a.eval.yml:" in audit and "a / 甲：" in audit
    assert "a / 审：礼貌" in said(quick, "review", "--list")
    assert re.search(r"a\.eval\.yml:\d+：套件", said(quick, "plan"))
    written = said(quick, "plan", "--file", "plan.json")
    assert written.startswith("已阻止（evaluation_plan_incomplete）：")


def test_the_site_has_chinese_brackets(quick):
    quick.suite(cases=[CASE])
    quick.commit()
    quick.write("other", "")
    quick.check()
    said(quick, "site", "--out", "../site")
    pages = "".join(page.read_text("utf-8") for page in quick.root.parent.glob("site/**/*.html"))
    assert "全部变更（1）" in pages
