# The manual. site/mkdocs.yml is for the report site that `hardgate site` builds.
site_name: Hardgate
# MkDocs empties this directory, and its default is site/, which holds the report site's sources.
site_dir: build/manual
use_directory_urls: false

theme:
  name: material
  # Web fonts would come from another host.
  font: false
  logo: images/mark.svg
  favicon: images/mark.svg
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

plugins:
  - search:
      # Chinese has no spaces, so each character is a word. Names such as `max_drop` stay whole.
      separator: '[\s\-,:;!?=\[\]()"`/，。、：；？（）“”]+|\.(?!\d)|(?=[\u4e00-\u9fff])'
      # The default's trimmer would remove every Chinese character.
      pipeline: [stopWordFilter]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on GitHub, so that one link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

validation:
  nav: {omitted_files: warn, not_found: warn, absolute_links: warn}
  links: {not_found: warn, anchors: warn, absolute_links: warn, unrecognized_links: warn}

nav:
  - Home: index.md
  - Getting started:
      - Quick start: getting-started/quick-start.md
      - 快速上手: getting-started/quick-start.zh.md
      - Set up GitHub: getting-started/github.md
      - Comparison with other tools: getting-started/comparison.md
  - Guides:
      - Existing tests: guides/existing-tests.md
      - promptfoo, Inspect and lm-eval: guides/other-tools.md
      - CLI contracts: guides/cli-contracts.md
      - Skills: guides/skills.md
      - Coding agents: guides/coding-agents.md
      - LLM products: guides/llm-products.md
      - Conversations: guides/conversations.md
      - Streaming: guides/streaming.md
      - Extracting answers: guides/extracting.md
      - Judges: guides/judges.md
      - Rankings: guides/rankings.md
      - Classification: guides/classification.md
      - MCP servers: guides/mcp.md
      - Accepting a change: guides/accepting.md
      - Flaky results: guides/noise.md
      - Cost: guides/cost.md
      - Audit and shrink: guides/audit-and-shrink.md
      - The report site: guides/site.md
      - Other CI systems: guides/other-ci.md
      - Plug-ins: guides/plugins.md
  - Concepts:
      - Terms: concepts/terms.md
      - The verdict: concepts/verdict.md
      - The baseline: concepts/baseline.md
      - The ratchet: concepts/ratchet.md
      - Limits of protection: concepts/protection.md
  - Reference:
      - Reason codes: reference/reason-codes.md
      - 原因代码: reference/reason-codes.zh.md
      - Suites: reference/suites.md
      - Case files: reference/case-files.md
      - Targets: reference/targets.md
      - Keys and commands: reference/keys.md
      - GitHub Action: reference/action.md
      - Reports: reference/reports.md
      - Limits: reference/limits.md
      - Upgrading: reference/upgrading.md
      - Speed: reference/speed.md
      - Architecture: reference/architecture.md
