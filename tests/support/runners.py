"""Commands that run real test runners, each of which writes `r.xml`."""

import sys

_UNUSED_PLUGINS = ("cacheprovider", "xdist", "xdist.looponfail", "hypothesispytest", "anyio")
_TURNED_OFF = " ".join(f"-p no:{name}" for name in _UNUSED_PLUGINS)
PYTEST = f"{sys.executable} -m pytest {_TURNED_OFF} --junitxml=r.xml"
NODE = "node --test --test-reporter=junit --test-reporter-destination=r.xml"
JEST = "JEST_JUNIT_OUTPUT_NAME=r.xml jest --reporters=default --reporters=jest-junit"
VITEST = "vitest run --globals --reporter=junit --outputFile=r.xml"
NODE_TEST = 'const { test, describe, after } = require("node:test");'
