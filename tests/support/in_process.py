"""The real commands without a new interpreter each time, for tables of many scenarios."""

import io
import json
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from hardgate.commands.main import main
from support.project import Outcome, Project, user_environment


class QuickProject(Project):
    def hardgate(self, *arguments, env=None, stdin=None):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
        environment = user_environment(HARDGATE_DEBUG="1", **(env or {}))
        with (
            chdir(self.root),
            patch.dict(os.environ, environment, clear=True),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = main(list(map(str, arguments)))
        for stream in (out, err):
            stream.flush()
        return Outcome(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def suite(self, **keys):
        """By default its target prints each case's `say`."""
        keys.setdefault("target", {"command": ["printf", "%s", "{{ say }}"]})
        return self.write("a.eval.yml", keys)

    def printing(self, output, checks, **keys):
        """Runs each check as a case of its own on one output, and gives their statuses."""
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        cases = [{"id": str(n), "say": text, "checks": [c]} for n, c in enumerate(checks)]
        self.suite(cases=cases, **keys)
        return [case["status"] for case in self.run().cases.values()]

    def stored_text(self):
        files = (path for path in (self.root / ".hardgate").rglob("*") if path.is_file())
        return "\n".join(path.read_text("utf-8") for path in files)
