# yaml-language-server: $schema=__SCHEMA__
skills: __SKILLS__
target: {agent: __AGENT__}
__ADVICE__judge: {provider: __PROVIDER__, name: __JUDGE__}
__CONTROL__thresholds: {__THRESHOLDS__}

ratchet: balanced # an edit to the evals blocks where it hides a failure, or loosens a rule
noisy: true # an agent varies, so a case that begins to fail is run again on both sides
explain: regressions # a failure that those runs confirm blocks, whatever the pass rate is
budget: {calls: __BUDGET__} # the most calls that those runs may take
__LINT__overrides: {"*/lint": {gate: lint}} # every skill must pass its lint, a new one too
