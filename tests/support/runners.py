"""Commands that run real test runners, each of which writes `r.xml`."""

import sys

_UNUSED_PLUGINS = "-p no:cacheprovider -p no:xdist -p no:xdist.looponfail -p no:hypothesispytest"
PYTEST = f"{sys.executable} -m pytest {_UNUSED_PLUGINS} -p no:anyio --junitxml=r.xml"
NODE = "node --test --test-reporter=junit --test-reporter-destination=r.xml"
JEST = "JEST_JUNIT_OUTPUT_NAME=r.xml jest --reporters=default --reporters=jest-junit"
VITEST = "vitest run --globals --reporter=junit --outputFile=r.xml"
NODE_TEST = 'const { test, describe, after } = require("node:test");'
