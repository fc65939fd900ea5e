# `hardgate site` inherits from this file and adds the folders, the language and the header.
site_name: Hardgate
# Links name files, so that the site works from a folder and under any path.
use_directory_urls: false
theme:
  name: material
  # For Zensical, whose other variant has a different layout. MkDocs ignores it.
  variant: classic
  # Web fonts would come from another host.
  font: false
  favicon: assets/mark.svg
  # The Action unpacks only the theme's icons that are named here.
  # A toggle's `name` is an id below `site.nav.theme` in the catalogues.
  palette:
    - media: "(prefers-color-scheme)"
      primary: custom
      accent: custom
      toggle: {icon: material/circle-half-full, name: system}
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: light}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: dark}
# Without a short nav every page lists every other, and the site grows quadratically.
nav:
  - index.md
not_in_nav: "*.md"
# Zensical looks for Markdown links in front matter too, where it would find them in users' text.
validation:
  links: {not_found: ignore, anchors: ignore}
# The theme's search needs a server, or a script from another host. search.js needs neither.
plugins: []
exclude_docs: |
  *.map
  /assets/javascripts/lunr/
  /assets/javascripts/workers/
extra_css:
  - assets/base.css
  - assets/lists.css
  - assets/report.css
  - assets/cases.css
  - assets/timeline.css
  - assets/compare.css
  - assets/skills.css
extra_javascript:
  - assets/shared.js
  - assets/search.js
  - assets/lists.js
  - assets/text-diff.js
  - assets/compare-cases.js
  - assets/compare-grid.js
  - assets/compare-view.js
  - assets/compare-picker.js
  - assets/badge.js
  - assets/compare.js
