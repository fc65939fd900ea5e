# yaml-language-server: $schema=__SCHEMA__
name: __RUNNER__
description: The project's own tests. Each is a case, and is judged by itself.

target:
__SETUP__  cwd: ..
__ENV__  recorded:
    command: __COMMAND__
    file: __REPORT__

ratchet: balanced # an edit to the tests blocks where it hides a failure, or leaves fewer tests
guarded: # these belong to the suite, so the baseline's version of them is tried on your code
__GUARDED__
# overrides:
#   "ID OF A TEST": {gate: true}
#   "ID OF A TEST THAT FAILS TODAY": {known_miss: Why it fails.}
