# yaml-language-server: $schema=__SCHEMA__
name: starter
description: Sends a support request to the right team. Replace it with your own program.

target:
__SETUP__  command: [__PYTHON__, starter_program.py, "{{ request }}"] # run once for each case, in this file's folder
  timeout: 10

checks: # for every case
  - {json: true, gate: prints-json}

thresholds:
  pass_rate: {min: 0.75}

ratchet: balanced # an edit to this suite blocks where it hides a failure, or loosens a rule

cases:
  - id: stolen-card
    category: fraud
    gate: true # if this case fails, the merge is blocked whatever the pass rate is
    request: My card was stolen and there is a charge that I did not make.
    expected: {team: fraud}

  - id: refund
    category: billing
    request: Please refund my last order.
    expected: {team: billing}

  - id: invoice-in-chinese
    category: billing
    request: 请给我开一张发票
    expected: {team: billing}

  - id: no-keyword
    category: general
    request: When are you open?
    expected: {team: general}
