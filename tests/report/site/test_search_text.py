"""What of a case is searched."""

from hardgate.messages import Message
from hardgate.model.observation import Artifact, CallOutcome, Observation, ToolCall, Trace
from hardgate.model.result import Attempt, CaseReport, CheckResult, Input, Result
from hardgate.report.site.cases.card_list import Card, CardList
from hardgate.report.site.cases.search_text import search_text


def long(word):
    return f'{"." * 5000}\n"{word}"'


def test_every_part_of_a_case_is_searched_whole_and_once():
    words = ["data", "request", "answer", "frozen", "verified", "argument", "refused"]
    words += ["actual", "repaired", "before", "returned"]
    trace = Trace(
        tools=(ToolCall(name="Grep", arguments={"pattern": [long("argument")]}),),
        refused=Trace(commands=(long("refused"),)),
    )
    output = Observation(
        answer=long("answer"),
        error=Message("site_list.no_match"),
        artifact=Artifact(text=long("frozen"), file="a.py", digest=""),
        verify=Observation(stderr=long("verified")),
        trace=trace,
        outcomes=(CallOutcome(state="failed", result=long("returned")),),
    )
    checks = (
        CheckResult(name="unmet", status="fail", expected=0, actual=long("actual")),
        CheckResult(name="judged", status="error", message=Message("site_list.copied")),
        CheckResult(name="quiet", status="pass"),
    )
    given = Input(data={"q": long("data")}, stdin=long("data"), request={"text": long("request")})
    repair = Attempt(
        number=1, status="pass", score=100, output=Observation(stdout=long("repaired"))
    )
    case = CaseReport(
        suite="s",
        id="one",
        result=Result(status="fail", input=given, output=output, checks=checks, repairs=(repair,)),
        baseline=Result(status="pass", input=given, output=Observation(stdout=long("before"))),
    )
    short, *whole = search_text(case)
    assert sorted(whole) == sorted(map(long, words))
    assert set(short.split(" · ")) == {
        *("one", "text", "Nothing matches.", "Grep", "pattern"),
        *("unmet", "0", "judged", "Link copied."),
    }


def test_a_list_that_does_not_know_the_kinds_of_its_missing_cases_warns_under_each():
    card = Card("case.s.a", "s", "a", ("pass",), "", ("a",), "")
    [kinds] = CardList("suites/s", [card], total=4).view.filters
    assert [option.text for option in kinds.options] == ["All (4)", "Pass (1)"]
    assert all("3 cases are not shown" in option.left_out for option in kinds.options)
