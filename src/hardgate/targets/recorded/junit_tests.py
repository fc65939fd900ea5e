"""A JUnit report as a target: each test is a case, and its output is its result."""

from hardgate.formats.junit import read_junit
from hardgate.formats.source import Source
from hardgate.messages import Message, Name
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.targets.recorded.command import command_failed


class RecordedTests:
    def __init__(self, source: Source, run: Observation | None) -> None:
        self._file, self.guessed_encodings = Name(source.shown), source.guessed_encodings
        self._tests = read_junit(source)
        if run and run.exit_code and not any(test.is_failure for test in self._tests.values()):
            message = Message("targets.recorded.no_failed_test", code=run.exit_code)
            raise command_failed(source, run, message)
        self.cases = {
            name: RecordedCase(name, skipped=test.result == "skipped", category=test.category)
            for name, test in self._tests.items()
        }

    def observe(self, call: Call) -> Observation:
        test = self._tests.get(call.case_id)
        if test is None or call.trial:
            key = "targets.recorded.no_test" if test is None else "targets.recorded.one_trial"
            return Observation(fault="not_started", error=Message(key, file=self._file))
        return Observation(stdout=test.result, stderr=test.message, duration=test.seconds)

    def close(self) -> None:
        """Nothing stays open."""
