"""A JUnit report as a target: each test is a case, and its output is its result."""

from hardgate.formats.junit import read_junit
from hardgate.formats.source import Source
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.targets.recorded.making import command_failed


class RecordedTests:
    def __init__(self, source: Source, run: Observation | None) -> None:
        self._shown = source.shown
        self._tests = read_junit(source)
        if run and run.exit_code and not any(test.is_failure for test in self._tests.values()):
            raise command_failed(
                source,
                run,
                f"exited with {run.exit_code}, yet no test in its report failed",
                "Some tests may not have run: fix what stopped it.",
            )
        self.cases = {
            name: RecordedCase(name, skipped=test.result == "skipped", category=test.category)
            for name, test in self._tests.items()
        }

    def observe(self, call: Call) -> Observation:
        test = self._tests.get(call.case_id)
        if test is None:
            return Observation(fault="not_started", error=f"{self._shown} has no such test")
        if call.trial:
            return Observation(fault="not_started", error=f"{self._shown} holds one trial only")
        return Observation(stdout=test.result, stderr=test.message, duration=test.seconds)

    def close(self) -> None:
        """Nothing stays open."""
