format: 1
id: "37e23749"
reason: "Words changed: 已改"
request: "https://example.test/pull/7"
items:
  - {suite: "words", what: "The check `expected` of `edited` changed: {\"word\": \"d\"} → {\"word\": \"dd\"}. It hides a failure.", label: expected_change, size: 1, digest: "9548c3ececead5ce"}
  - {suite: "words", what: "`edited` counts more as relevant, or grades it anew: dd. It hides a failure.", label: expected_change, size: 1, digest: "a2fdc9256506d119"}
  - {suite: "words", what: "The case `removed` was removed. It hides a failure.", label: fixture_update, size: 1, digest: "ca6b585e14be29e7"}
