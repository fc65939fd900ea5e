// The picker: any two stored runs, compared in the browser. It describes, and gives no verdict.
"use strict";

document.querySelectorAll("#picker").forEach((form) => {
  const { element, load } = hardgate;
  const words = JSON.parse(document.getElementById("compare-words").textContent);
  const holder = document.getElementById("comparison");
  const PAGE = 25;
  const WORST_FIRST = ["regressed", "status_changed", "removed", "fixed", "added", "edited", "output_changed"];
  const WORD = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}_]+ ?|./gsu;

  const quiet = (text) => element("p", { className: "quiet" }, text);

  function tag(name, ...count) {
    const [tone, sign, text] = words.tags[name];
    return element("span", { className: `tag ${tone}` }, [sign, text, ...count].join(" "));
  }

  // Marks the words outside the longest common subsequence. Outputs here are cut short, so
  // the table stays small.
  function markedSides(before, after) {
    const [old, now] = [before, after].map((text) => text.match(WORD) ?? []);
    const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
    for (let i = old.length - 1; i >= 0; i--) {
      for (let j = now.length - 1; j >= 0; j--) {
        common[i][j] = old[i] === now[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
      }
    }
    const [left, right] = [element("pre", {}), element("pre", {})];
    const mark = (side, name, word) => {
      if (side.lastChild?.localName !== name) side.append(element(name, {}));
      side.lastChild.append(word);
    };
    for (let i = 0, j = 0; i < old.length || j < now.length; ) {
      if (old[i] === now[j]) {
        left.append(old[i++]);
        right.append(now[j++]);
      } else if (j === now.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) {
        mark(left, "del", old[i++]);
      } else {
        mark(right, "ins", now[j++]);
      }
    }
    return [left, right];
  }

  async function casesOf({ cases }) {
    const [ids, digests] = await Promise.all([load(`lists/${cases.ids}`), load(`lists/${cases.digests}`)]);
    return new Map(
      ids.map((id, at) => [
        id,
        {
          status: words.letters[cases.statuses[at]],
          digest: digests[at],
          outputDigest: cases.outputDigests.slice(at * 8, at * 8 + 8),
          output: cases.outputs[at],
        },
      ]),
    );
  }

  function changeOf(before, after) {
    if (!before || !after) return before ? "removed" : "added";
    if (before.status === "pass" && after.status === "fail") return "regressed";
    if (before.status === "fail" && after.status === "pass") return "fixed";
    if (before.status !== after.status) return "status_changed";
    if (before.digest !== after.digest) return "edited";
    return before.outputDigest === after.outputDigest ? null : "output_changed";
  }

  async function card({ id, kind, sides }, outputsAFile) {
    const texts = await Promise.all(
      sides.map(async (side) => {
        if (!side) return "";
        if (side.output < 0) return null;
        return (await load(`outputs/${Math.floor(side.output / outputsAFile)}`))[side.output % outputsAFile];
      }),
    );
    const blocks = texts.includes(null) ? texts.map((text) => element("pre", {}, text ?? words.noOutput)) : markedSides(...texts);
    const statuses = sides.map((side) => (side ? words.tags[side.status][2] : "–")).join(" → ");
    const edited = kind !== "edited" && sides.every(Boolean) && sides[0].digest !== sides[1].digest;
    const summary = [tag(kind), element("b", { className: "id" }, id), edited ? tag("edited") : ""];
    const heads = element("div", { className: "heads" }, element("span", {}, words.before), element("span", {}, words.after));
    return element(
      "details",
      { className: `case ${words.tags[kind][0]}`, open: true },
      element("summary", {}, ...summary, element("span", { className: "end" }, statuses)),
      element("div", { className: "diff" }, heads, element("div", { className: "sides" }, ...blocks)),
    );
  }

  async function changedCases(suites, outputsAFile) {
    if (!suites.every((suite) => suite.cases)) return [quiet(words.noCases)];
    const [before, after] = await Promise.all(suites.map(casesOf));
    const changes = [...new Set([...after.keys(), ...before.keys()])]
      .map((id) => ({ id, sides: [before.get(id), after.get(id)], kind: changeOf(before.get(id), after.get(id)) }))
      .filter(({ kind }) => kind)
      .sort((one, other) => WORST_FIRST.indexOf(one.kind) - WORST_FIRST.indexOf(other.kind));
    if (!changes.length) return [quiet(words.noChange)];
    const counts = WORST_FIRST.map((kind) => [kind, changes.filter((change) => change.kind === kind).length]);
    const cards = element("div", { className: "cards" });
    const more = element("button", { type: "button", className: "more" }, words.more);
    more.onclick = async () => {
      cards.append(...(await Promise.all(changes.splice(0, PAGE).map((change) => card(change, outputsAFile)))));
      more.hidden = !changes.length;
    };
    await more.onclick();
    const tags = counts.filter(([, count]) => count).map(([kind, count]) => tag(kind, count));
    return [element("p", { className: "tags" }, ...tags), cards, more];
  }

  function warning([before, after], partial) {
    const differences = Object.entries(words.yardstick)
      .filter(([name]) => before.yardstick[name][0] !== after.yardstick[name][0])
      .map(([name, label]) => {
        const [old, now] = [before, after].map((suite) => element("code", {}, JSON.stringify(suite.yardstick[name][1])));
        return element("li", {}, words.differs.replace("{label}", label), old, " → ", now);
      });
    if (partial) differences.push(element("li", {}, words.partial));
    if (!differences.length) return "";
    return element("div", { className: "notice warn" }, element("b", {}, words.notComparable), element("ul", {}, ...differences));
  }

  function metricTable(suites) {
    const names = new Set(suites.flatMap((suite) => suite.metrics.map((metric) => metric.name)));
    const cell = (metric, arrow = "") => {
      const range = element("span", { className: "quiet" }, metric?.interval ?? "");
      return element("td", { className: "figure" }, element("b", {}, arrow, metric?.shown ?? "–"), " ", range);
    };
    const rows = [...names].map((name) => {
      const [old, now] = suites.map((suite) => suite.metrics.find((metric) => metric.name === name));
      const arrow = { 1: "↑ ", "-1": "↓ " }[Math.sign((now?.value ?? NaN) - (old?.value ?? NaN))];
      return element("tr", {}, element("th", { scope: "row" }, name), cell(old), cell(now, arrow));
    });
    const headings = [words.metric, words.before, words.after].map((text) => element("th", { scope: "col" }, text));
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
    return element("div", { className: "sheet", tabIndex: 0 }, table);
  }

  async function suiteSection(name, runs) {
    const suites = runs.map((run) => run.suites.find((suite) => suite.name === name));
    const section = element("section", {}, element("h2", {}, name));
    if (!suites.every(Boolean)) {
      section.append(element("p", { className: "notice warn" }, words.oneSide));
    } else {
      const partial = runs.some((run) => run.partial);
      section.append(warning(suites, partial), metricTable(suites), ...(await changedCases(suites, runs[0].outputsAFile)));
    }
    return section;
  }

  const compare = hardgate.latestOnly(async () => {
    const runs = await Promise.all([form.elements.a, form.elements.b].map(({ value }) => load(`runs/${value}`)));
    const names = new Set(runs.flatMap((run) => run.suites.map((suite) => suite.name)));
    const sections = await Promise.all([...names].map((name) => suiteSection(name, runs)));
    const hasChanges = (section) => Boolean(section.querySelector(".case"));
    sections.sort((one, other) => hasChanges(other) - hasChanges(one));
    return () => holder.replaceChildren(...sections);
  }, holder);

  const asked = new URLSearchParams(location.search);
  const placeOf = (name) => [...form.elements[name].options].findIndex(({ value }) => value === asked.get(name));
  if (placeOf("b") >= 0) {
    form.elements.b.selectedIndex = placeOf("b");
    form.elements.a.selectedIndex = Math.min(placeOf("b") + 1, form.elements.a.length - 1);
  }
  if (placeOf("a") >= 0) form.elements.a.selectedIndex = placeOf("a");
  form.addEventListener("change", () => {
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
    compare();
  });
  compare();
});
