# yaml-language-server: $schema=__SCHEMA__
name: __NAME__
description: The project's __FORMAT__ evals. Each sample is a case, judged as that tool judges it.

target:
__SETUP__  cwd: ..
  pass_env: __PASS__
  recorded:
    command: __COMMAND__
    file: __FILE__
    format: __FORMAT__

ratchet: balanced # a new or stricter assertion is free, and a looser one blocks
explain: regressions # a case that passed on the baseline and fails now blocks
__FLOOR__# noisy: true # where the same code gives other answers; the flips are then judged together
# overrides:
#   "ID OF A CASE": {gate: true}
#   "ID OF A CASE THAT FAILS TODAY": {known_miss: Why it fails.}
