// A stored case, as the grid and the picker both draw it: its input, failed checks and outputs.
"use strict";

hardgate.cases = (() => {
  const source = document.getElementById("compare-words");
  if (!source) return null;
  const { load } = hardgate;
  const words = JSON.parse(source.textContent);
  const LOGS = ["stderr", "error"];
  const CONTEXT = 120;
  const CONTEXT_LINES = 3;
  // As rendering.py has it: controls, marks that reorder text, and half a character.
  const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff\p{Cs}]/gu;
  const visible = (text) => text.replace(UNPRINTABLE, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);

  function element(name, properties, ...children) {
    const made = hardgate.element(name, typeof properties === "string" ? { className: properties } : properties);
    for (const child of children.flat(Infinity)) if (child) made.append(typeof child === "string" ? visible(child) : child);
    return made;
  }

  const say = (name, value) => words[name].replace(/\{(\w+)\}/g, (_, blank) => (typeof value === "object" ? value[blank] : value));
  const trialsOf = (trials) => trials && say("trials", { passes: trials[0], n: trials[1] });
  const quiet = (text) => element("p", "quiet", text);

  function tag(name, text = words.tags[name][2]) {
    const [tone, sign] = words.tags[name];
    return element("span", `tag ${tone}`, element("b", { ariaHidden: "true" }, sign), ` ${text}`);
  }

  function stampOf({ stamp }) {
    const commit = stamp.commit && [element("code", {}, stamp.commit), " "];
    return element("span", "quiet", commit, element("span", "figure", stamp.day), stamp.dirty && ` ${words.dirty}`);
  }

  // By id. Where the run was kept without its cases, there are none.
  async function casesOf(suite, run) {
    const { cases, withheld } = suite;
    if (!cases) return new Map();
    const trials = new Map(cases.trials);
    const cards = new Map(run.cards.flatMap(([page, own]) => own.filter(([name]) => name === suite.name).map(([, id, anchor]) => [id, `${page}#${anchor}`])));
    const lists = [cases.ids, cases.digests, cases.inputs, cases.queries, cases.carried];
    const [ids, digests, inputs, queries, carried] = await Promise.all(lists.map((list) => (list === undefined ? [] : load(`lists/${list}`))));
    const one = (id, at) => ({
      id,
      query: queries[at],
      carried: carried[at],
      suite: suite.name,
      withheld,
      status: words.statuses[cases.statuses[at]],
      digest: digests[at],
      outputDigest: cases.outputDigests.slice(at * 8, at * 8 + 8).trim(),
      trials: trials.get(at),
      card: cards.get(id),
      places: [inputs[at], cases.outputs[at], cases.failures[at]],
    });
    return (suite.byId ??= new Map(ids.map((id, at) => [id, one(id, at)])));
  }

  async function withEvidence(found) {
    if (!found) return null;
    const { aFile, leftOut } = words.places;
    const piece = async (place) => (place < 0 ? null : (await load(`outputs/${Math.floor(place / aFile)}`))[place % aFile]);
    const [input, parts, failures] = await Promise.all(found.places.map(piece));
    const subjects = parts?.filter(([, text]) => text !== null);
    const unshown = parts?.filter(([, text]) => text === null).map(([name]) => words.subjects[name]) ?? [];
    return { ...found, input, subjects, unshown, failures, isCut: found.places.includes(leftOut) };
  }

  const field = (name, ...content) => element("div", "field", element("p", "eyebrow", name), content);
  const ifBlank = (text) => !text.trim() && element("i", {}, text ? words.blank : words.empty);
  const scrolling = (name, text) => element("pre", { tabIndex: 0, className: LOGS.includes(name) ? "from-end" : "" }, ifBlank(text) || text);
  const inputOf = ({ input }) => input && field(words.input, input.map(([name, text]) => element("p", "given", element("span", "quiet", name), " ", element("samp", {}, text))));
  // Python wrote this markup, and escaped the text in it.
  const failuresOf = ({ failures }) => failures && field(words.failed, element("div", { innerHTML: failures }));
  const subjectOf = ([name, text, note]) => field(words.subjects[name], scrolling(name, text), note && quiet(note));

  // Where a folded stretch begins and ends. Neither is in the middle of a character.
  function hiddenRange(text, isFirst, isLast) {
    const whole = (at) => at + /[\udc00-\udfff]/.test(text[at] ?? "");
    const head = text.slice(0, CONTEXT).split("\n").slice(0, CONTEXT_LINES).join("\n");
    const tail = text.slice(-CONTEXT).split("\n").slice(-CONTEXT_LINES).join("\n");
    return [isFirst ? 0 : whole(head.length), isLast ? text.length : whole(text.length - tail.length)];
  }

  // Rows of two sides. A long unchanged stretch ends a row, so that the sides stay level.
  function diff(before, after, names) {
    const holder = element("div", "difference", element("div", "halves", names.map((name) => element("span", {}, name))));
    let sides;
    const write = (...children) => {
      if (!sides) holder.append(element("div", "halves", (sides = [element("pre", {}), element("pre", {})])));
      children.forEach((child, side) => child && sides[side].append(typeof child === "string" ? visible(child) : child));
    };
    hardgate.textDiff(before, after).forEach(({ changed, old, now }, at, all) => {
      if (changed) return write(old && element("del", {}, old), now && element("ins", {}, now));
      const [start, end] = hiddenRange(old, at === 0, at === all.length - 1);
      if (end - start < CONTEXT) return write(old, old);
      const [head, hidden, tail] = [old.slice(0, start), old.slice(start, end), old.slice(end)];
      if (head) write(head, head);
      holder.append(element("details", "fold", element("summary", {}, say("unchanged", [...hidden].length)), element("pre", {}, hidden)));
      sides = null;
      if (tail) write(tail, tail);
    });
    const blanks = [before, after].map(ifBlank);
    if (blanks.some(Boolean)) write(...blanks);
    return holder;
  }

  function subjectDiffs(sides) {
    const [before, after] = sides.map(({ found }) => new Map(found.subjects.map(([name, text, note]) => [name, { text, note }])));
    return [...new Set([...after.keys(), ...before.keys()])].map((name) => {
      const [old, now] = [before, after].map((side) => side.get(name));
      const notes = [...new Set([old?.note, now?.note])].filter(Boolean).map(quiet);
      // A side that ended well keeps no exit code or log, which is not to say that they were empty.
      if (!old || !now) return field(`${words.subjects[name]} · ${sides[old ? 0 : 1].name}`, scrolling(name, (old ?? now).text), notes);
      if (old.text === now.text) return field(`${words.subjects[name]} · ${words.same_output}`, scrolling(name, now.text), notes);
      return field(words.subjects[name], diff(old.text, now.text, sides.map((side) => side.name)), notes);
    });
  }

  function differencesFrom(reference, own) {
    const shown = element("details", "against", element("summary", {}, say("differences_from", reference.name)));
    shown.addEventListener("toggle", () => shown.append(...subjectDiffs([reference, own])), { once: true });
    return shown;
  }

  // What this page cannot show, and the cards that do.
  function elsewhere(sides) {
    const unshown = [...new Set(sides.flatMap(({ found }) => found?.unshown ?? []))];
    const links = sides.filter(({ found }) => found?.card).map(({ name, found }) => element("a", { href: found.card }, say("card", name)));
    const notes = unshown.length ? [say("unshown", unshown.join(words.comma)), !links.length && words.in_folder] : [];
    return element("p", "foot", notes.filter(Boolean).map((note) => element("span", {}, note)), links);
  }

  // What a text filter looks through.
  async function textOf(found) {
    if (!found) return "";
    const { id, input, subjects, failures } = await withEvidence(found);
    const checks = element("template", { innerHTML: failures ?? "" }).content.textContent;
    return [id, ...[...(input ?? []), ...(subjects ?? [])].map(([, text]) => text), checks].join(" ");
  }

  // Each of `runs` has a `name`, maybe a `stamp`, and the case as `found` in it, or else a `gap`.
  // Two outputs are shown as their differences; more are shown whole.
  async function evidence(runs) {
    const sides = await Promise.all(runs.map(async (run) => ({ ...run, found: await withEvidence(run.found) })));
    const all = sides.map(({ found }) => found).filter(Boolean);
    const inputs = all.filter(({ input }) => input);
    const isOneInput = new Set(inputs.map(({ input }) => JSON.stringify(input))).size === 1;
    const isPair = sides.length === 2 && sides.every(({ found }) => found?.subjects);
    const answered = sides.filter(({ found }) => found?.subjects);
    const reference = answered.find(({ found }) => found.status === "pass") ?? answered[0];
    const isAlike = (one, other) => JSON.stringify(one.subjects) === JSON.stringify(other.subjects);
    const panel = ({ name, stamp, found, gap, alias }) => {
      const status = found ? tag(found.status) : element("span", "tag gap", gap);
      const head = element("header", {}, element("b", {}, name), status, found?.trials && element("span", {}, trialsOf(found.trials)), stamp, found?.carried && tag("carried", say("carried", found.carried)), alias && element("span", "quiet", say("called", alias)));
      if (!found) return element("div", "side", head);
      const subjects = !isPair && found.subjects && [found.subjects.map(subjectOf), !isAlike(found, reference.found) && differencesFrom(reference, { name, found })];
      return element("div", "side", head, !isOneInput && inputOf(found), failuresOf(found), subjects, found.isCut && quiet(words.left_out));
    };
    const isElsewhere = isPair && isAlike(...all) && all[0].outputDigest !== all[1].outputDigest;
    const needsPanels = !isPair || (inputs.length && !isOneInput) || sides.some(({ stamp, found }) => stamp || found.carried || found.failures || found.isCut);
    return element(
      "div",
      "evidence",
      isOneInput && inputOf(inputs[0]),
      needsPanels && element("div", "by-run", sides.map(panel)),
      isPair && subjectDiffs(sides),
      isElsewhere && quiet(words.changed_elsewhere),
      [...new Set(all.map(({ withheld }) => withheld))].filter(Boolean).map(quiet),
      elsewhere(sides),
    );
  }

  return { words, element, say, quiet, tag, stampOf, trialsOf, casesOf, textOf, evidence };
})();
