// The picker: any two stored runs, compared in the browser. It describes, and gives no verdict.
"use strict";

hardgate.picker = (form) => {
  const { load, asked } = hardgate;
  const { words, element, say, quiet, tag, stampOf, trialsOf, casesOf, textOf, evidence } = hardgate.cases;
  const holder = document.getElementById("comparison");
  const PAGE = 25;
  const WORST_FIRST = ["regressed", "status_changed", "removed", "fixed", "added", "edited", "trials_changed", "output_changed", "renamed"];
  const notice = (tone, ...content) => element("div", `notice ${tone}`, content);
  const key = (...names) => JSON.stringify(names);
  const view = hardgate.pickerView(document.getElementById("picker-filter"), holder, () => draw());
  const anchorOf = ([old, now]) => view.anchor((now ?? old).suite, (now ?? old).id);

  // For each of `after`, its match in `before`. As in `hardgate compare`, the later run's own
  // renames come first, then equal names, and then the renames that any run recorded.
  function paired(before, after, nameOf, own, familyOf, isBaseline) {
    const [pairs, taken, had] = [new Map(), new Set(), new Set(before.map(nameOf))];
    const formerName = (one) => (isBaseline || !had.has(nameOf(one)) ? own(one) : null);
    for (const [old, now] of [[nameOf, formerName], [nameOf, nameOf], [familyOf, familyOf]]) {
      const left = new Map(before.filter((one) => !taken.has(one)).map((one) => [old(one), one]));
      for (const one of after) {
        const match = pairs.has(one) ? null : left.get(now(one));
        if (!match || taken.has(match)) continue;
        pairs.set(one, match);
        taken.add(match);
      }
    }
    return [...after.map((one) => [pairs.get(one), one]), ...before.filter((one) => !taken.has(one)).map((one) => [one, undefined])];
  }

  // Pairs of suites, each with its pairs of cases. A moved case is under the suite that has it now.
  async function matched([before, after]) {
    const families = await load("renames");
    const isBaseline = Boolean(before.commit) && before.commit === after.baseline;
    const byKey = (entries) => new Map(entries.map((pair) => pair.map((names) => key(...names))));
    const [suiteFamilies, formerSuites] = [new Map(families.suites), new Map(after.suiteRenames)];
    const [caseFamilies, formerCases] = [byKey(families.cases), byKey(after.caseRenames)];
    const suiteFamily = (name) => suiteFamilies.get(name) ?? name;
    const suites = paired(before.suites, after.suites, (one) => one.name, (one) => formerSuites.get(one.name), (one) => suiteFamily(one.name), isBaseline);
    const [had, has] = await Promise.all(
      [before, after].map(async (run) => (await Promise.all(run.suites.map((suite) => casesOf(suite, run)))).flatMap((cases) => [...cases.values()])),
    );
    const formerName = ({ suite, id }) => formerCases.get(key(suite, id)) ?? (formerSuites.has(suite) ? key(formerSuites.get(suite), id) : null);
    const family = ({ suite, id }) => caseFamilies.get(key(suiteFamily(suite), id)) ?? key(suiteFamily(suite), id);
    const cases = paired(had, has, ({ suite, id }) => key(suite, id), formerName, family, isBaseline);
    return suites.map((sides) => ({ sides, cases: cases.filter(([old, now]) => (now ? now.suite === sides[1]?.name : old.suite === sides[0]?.name)) }));
  }

  const isEdited = ([old, now]) => Boolean(old?.digest && now?.digest) && old.digest !== now.digest;

  const passShare = ({ trials, status }) => (trials ? trials[0] / trials[1] : Number(status === "pass"));

  function changeOf([old, now], runs, suites) {
    if (!(old && now) && suites[old ? 1 : 0]?.unasked.includes((old ?? now).id)) return "unasked";
    if (!old || !now) return runs[old ? 1 : 0].partial ? "left_out" : old ? "removed" : "added";
    // After an edit, a flip may be the edit's doing.
    const flip = !isEdited([old, now]) && { "pass fail": "regressed", "fail pass": "fixed" }[`${old.status} ${now.status}`];
    if (old.status !== now.status) return flip || "status_changed";
    if (isEdited([old, now])) return "edited";
    if (passShare(old) !== passShare(now)) return "trials_changed";
    if (old.outputDigest && now.outputDigest && old.outputDigest !== now.outputDigest) return "output_changed";
    return old.id !== now.id || old.suite !== suites[0]?.name ? "renamed" : null;
  }

  // One agent does not regress from another.
  function kindTag(kind, { names, byLabel }, number) {
    const count = number ? ` · ${number}` : "";
    const winner = byLabel && { regressed: names[0], fixed: names[1] }[kind];
    if (winner) return tag("output_changed", `${say("only_passes", winner)}${count}`);
    const look = { renamed: "edited", trials_changed: "status_changed" }[kind];
    return tag(look ?? kind, `${look ? words[kind] : words.tags[kind][2]}${count}`);
  }

  async function card({ kind, pair }, pairing) {
    const [old, now] = pair;
    const isMoved = old && now && old.suite !== pairing.sides[0]?.name;
    const former = old && now && (isMoved ? `${old.suite} / ${old.id}` : old.id !== now.id && old.id);
    const status = (side) => [words.tags[side.status][2], trialsOf(side.trials)].filter(Boolean).join(" · ");
    const statuses = pair.map((side) => (side ? status(side) : words.not_run)).join(" → ");
    const summary = element(
      "summary",
      {},
      kindTag(kind, pairing),
      element("b", "id", (now ?? old).query || (now ?? old).id),
      (now ?? old).query && element("span", "quiet", (now ?? old).id),
      kind !== "edited" && isEdited(pair) && tag("edited"),
      former && element("span", "quiet", say("was", former)),
      element("span", "end", statuses),
    );
    const sides = pair.map((found, at) => ({ name: pairing.names[at], found, gap: words.not_run }));
    return view.card(anchorOf(pair), summary, await evidence(sides), kind !== "renamed");
  }

  async function changedCases(pairing, runs) {
    const all = pairing.cases.map((pair) => ({ pair, kind: changeOf(pair, runs, pairing.sides) }));
    const kinds = WORST_FIRST.map((kind) => [kind, all.filter((change) => change.kind === kind)]).filter(([, own]) => own.length);
    const [filtered, unasked] = ["left_out", "unasked"].map((name) => all.filter(({ kind }) => kind === name).length);
    const leftOut = filtered + unasked;
    const note = leftOut && quiet([filtered && say("not_in_partial", filtered), unasked && say("not_asked", unasked)].filter(Boolean).join(" "));
    if (!kinds.length) return [leftOut < all.length && quiet(leftOut ? words.no_shared_change : words.no_change), note];
    const changes = await view.narrowed(kinds.flatMap(([, own]) => own), ({ pair }) => anchorOf(pair), ({ pair }) => Promise.all(pair.map(textOf)), PAGE);
    const cards = element("div", "cards");
    const more = element("button", { type: "button", className: "more" }, words.more);
    const extend = async () => {
      const shown = cards.children.length;
      cards.append(...(await Promise.all(changes.slice(shown, shown + PAGE).map((change) => card(change, pairing)))));
      more.hidden = cards.children.length === changes.length;
    };
    more.onclick = () => {
      more.disabled = true;
      extend()
        .catch((error) => more.before(notice("warn", error.message)))
        .finally(() => (more.disabled = false));
    };
    await extend();
    return [element("p", "tags", kinds.map(([kind, own]) => kindTag(kind, pairing, own.length))), note, changes.length ? cards : quiet(words.no_match), more];
  }

  function differences({ sides, cases, byLabel }, runs) {
    const [before, after] = sides.map(({ settings }) => new Map(settings.map((one) => [one.key, one])));
    const sameCases = cases.length && cases.every(([old, now]) => old?.digest && old.digest === now?.digest);
    const renamed = cases.some(([old, now]) => old?.id !== now?.id);
    const allowed = { by_label: byLabel, by_label_or_name: sameCases && (byLabel || renamed) };
    const [meant, unmeant] = [[], runs.some((run) => run.partial) ? [element("li", {}, words.partial)] : []];
    for (const [name, { title }] of new Map([...before, ...after])) {
      const both = [before.get(name), after.get(name)];
      if (both[0]?.mark === both[1]?.mark) continue;
      const [old, now] = both.map((one) => (one ? element("code", {}, one.value) : words.not_set));
      const line = element("li", {}, `${title} `, old, " → ", now);
      const rules = both.filter(Boolean).map((one) => one.may_differ);
      if (!rules.includes("always") && !rules.every((rule) => allowed[rule])) unmeant.push(line);
      else if (!rules.includes("by_label_or_name")) meant.push(line);
    }
    const list = (tone, heading, lines) => lines.length && notice(tone, element("b", {}, heading), element("ul", {}, lines));
    return [list("warn", words.not_comparable, unmeant), list("plain", words.what_labels_compare, meant)];
  }

  function metricTable({ sides, names, cases }, runs) {
    // A figure over fewer cases has not risen or fallen.
    const isPartial = runs.some((run) => run.partial);
    const isUneven = (isPartial || key(...sides[0].unasked) !== key(...sides[1].unasked)) && !(cases.length && cases.every((pair) => pair.every(Boolean)));
    const cell = (metric, arrow = "") => element("td", {}, element("b", "figure", arrow, metric?.shown ?? "–"), " ", element("span", "quiet figure", metric?.interval));
    const rows = [...new Set(sides.flatMap((suite) => suite.metrics.map((metric) => metric.name)))].map((name) => {
      const [old, now] = sides.map((suite) => suite.metrics.find((metric) => metric.name === name));
      const arrow = { 1: "↑ ", "-1": "↓ " }[Math.sign((now?.value ?? NaN) - (old?.value ?? NaN))];
      return element("tr", {}, element("th", { scope: "row" }, name), cell(old), cell(now, !isUneven && arrow));
    });
    const headings = [words.metric, ...names].map((text, at) => element("th", { scope: "col" }, text, runs[at - 1]?.partial && [" ", tag("partial")]));
    const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows));
    return rows.length ? [element("div", { className: "sheet", tabIndex: 0 }, table), isUneven && quiet(isPartial ? words.other_cases : words.other_demand)] : [];
  }

  async function suiteSection({ sides, cases }, runs) {
    const [old, now] = sides;
    const byLabel = Boolean(old && now) && old.label !== now.label;
    const names = [words.before, words.after].map((name, at) => (byLabel && sides[at].label) || name);
    const pairing = { sides, cases, byLabel, names };
    const heading = element("h2", {}, (now ?? old).name, old && now && old.name !== now.name && [" ", element("span", "quiet", say("was", old.name))]);
    const section = (...content) => element("section", {}, heading, content);
    if (!old || !now) {
      const moved = cases.filter((pair) => pair.every(Boolean));
      return section(quiet(say("only_in", names[old ? 0 : 1])), moved.length && (await changedCases({ ...pairing, cases: moved }, runs)));
    }
    const lacks = names.flatMap((name, at) => (!sides[at].ran ? say("ran_none", name) : runs[at].hasCases ? [] : say("summary_only", name)));
    if (sides.some(({ ran }) => !ran)) return section(lacks.map(quiet));
    const withheld = [...new Set(sides.map((suite) => suite.withheld))].filter(Boolean).map((text) => notice("plain", text));
    return section(differences(pairing, runs), metricTable(pairing, runs), withheld, lacks.length ? lacks.map(quiet) : await changedCases(pairing, runs));
  }

  async function comparison(slugs) {
    const runs = await Promise.all(slugs.map((slug) => load(`runs/${slug}`)));
    const suites = await matched(runs);
    const sections = await Promise.all(suites.map((suite) => suiteSection(suite, runs)));
    const weight = (section) => [".case", ".sheet"].filter((one) => section.querySelector(one)).length;
    return [
      element("div", "chosen-runs", runs.map((run) => element("p", {}, element("a", { href: run.stamp.address }, run.stamp.title), " ", stampOf(run)))),
      !suites.some(({ sides }) => sides.every(Boolean)) && notice("warn", words.nothing_shared),
      sections.sort((one, other) => weight(other) - weight(one)),
    ];
  }

  const { a, b } = form.elements;
  const optionOf = (slug) => [...b.options].find(({ value }) => slug && value === slug);

  // A run that is gone is never replaced by another, which the reader might take for it.
  const draw = hardgate.latestOnly(async () => {
    const after = asked("b") || form.dataset.first;
    const slugs = [asked("a") || optionOf(after)?.dataset.partner, after];
    [a.value, b.value] = slugs.map((slug) => optionOf(slug)?.value ?? "");
    const gone = slugs.filter((slug) => slug && !optionOf(slug));
    let content = gone.map((slug) => notice("warn", say("gone", slug)));
    if (!gone.length && !a.value) content = notice("plain", words.no_partner);
    else if (!gone.length) content = a.value === b.value ? notice("plain", words.same_run) : await comparison(slugs);
    return () => {
      holder.replaceChildren(element("div", {}, [content].flat()));
      view.drawn();
    };
  }, holder);

  hardgate.whenChanged(form, () => {
    hardgate.remember({ a: a.value || asked("a"), b: b.value || asked("b"), toggled: "" }, { step: true, hash: "" });
    draw();
  });
  return draw;
};
