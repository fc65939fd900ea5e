// The grid of cases by labelled runs. Python has settled its rows; this draws some of them.
"use strict";

hardgate.grid = (section) => {
  const { load, remember } = hardgate;
  const { words, element, say, tag, stampOf, trialsOf, casesOf, evidence } = hardgate.cases;
  const form = section.querySelector("form");
  if (!form) return () => {};
  const PAGE = 100;
  const [status, body, more] = ["[role=status]", ".matrix tbody", ".more"].map((one) => section.querySelector(one));
  const labels = [...section.querySelectorAll(".matrix thead b")].map((head) => head.textContent);
  const data = () => load(`grids/${section.dataset.grid}`);
  let matching = [];
  let shown = 0;
  let opened = null;

  function cell(letter, at, trials, carried) {
    const [tone, sign, text] = words.cells[letter];
    const name = [labels[at], text, trialsOf(trials), carried && say("carried", carried)].filter(Boolean).join(" · ");
    const share = trials && element("small", {}, trials.join("/"));
    return element("td", {}, element("span", { className: `mark ${tone}`, role: "img", ariaLabel: name, title: name }, sign, share, carried && element("small", {}, words.tags.carried[1])));
  }

  function line(row) {
    const [id, letters, , isEdited, , trials, query, carried] = row;
    const button = element("button", { type: "button", ariaExpanded: "false" }, query || id, query && element("small", "quiet", id));
    const made = element("tr", {}, element("th", { scope: "row" }, button, isEdited && tag("edited")), [...letters].map((letter, at) => cell(letter, at, trials[at], carried[at])));
    made.onclick = ({ target }) => {
      const column = (target.closest("td")?.cellIndex ?? 0) - 1;
      const closes = opened?.line === made && (column < 0 || column === opened.column);
      remember({ case: closes ? "" : id });
      if (closes) close();
      else open(made, row, column);
    };
    return made;
  }

  function close() {
    opened?.line.querySelector("button").setAttribute("aria-expanded", "false");
    opened?.detail.remove();
    opened = null;
  }

  async function sidesOf([id, letters, , , otherIds]) {
    const side = async ([slug, suite], at) => {
      const run = await load(`runs/${slug}`);
      const cases = await casesOf(run.suites.find(({ name }) => name === suite), run);
      const gap = !words.statuses[letters[at]] && words.cells[letters[at]][2];
      return { name: labels[at], stamp: stampOf(run), found: gap ? null : cases.get(otherIds[at] ?? id), gap, alias: otherIds[at] };
    };
    return Promise.all((await data()).columns.map(side));
  }

  const open = hardgate.latestOnly(async (row, values, column) => {
    const content = await evidence(await sidesOf(values));
    return () => {
      // Closing a row above this one must not move it.
      const { top } = row.getBoundingClientRect();
      close();
      scrollBy(0, row.getBoundingClientRect().top - top);
      opened = { line: row, column, detail: element("tr", "detail", element("td", { colSpan: labels.length + 1 }, content)) };
      row.querySelector("button").setAttribute("aria-expanded", "true");
      row.after(opened.detail);
      const chosen = content.querySelectorAll(".side")[column];
      chosen?.classList.add("chosen");
      chosen?.scrollIntoView({ block: "nearest" });
    };
  }, status);

  function extend() {
    const lines = matching.slice(shown, shown + PAGE).map(line);
    for (const made of lines) body.append(made);
    shown += lines.length;
    more.hidden = shown === matching.length;
    status.textContent = matching.length ? hardgate.showing(shown, matching.length) : words.no_match;
    return lines;
  }

  const draw = hardgate.latestOnly(async () => {
    const { rows } = await data();
    const [show, wanted] = [form.elements.show.value, hardgate.terms(form.elements.find.value)];
    const isWanted = ([id, , , , others, , query]) => wanted.every((term) => hardgate.fold([id, query, ...Object.values(others)].join(" ")).includes(term));
    return async () => {
      matching = rows.filter((row) => (!show || row[2].includes(show)) && isWanted(row));
      close();
      body.replaceChildren();
      shown = 0;
      let asked = matching.findIndex(([id]) => id === hardgate.asked("case"));
      if (asked >= PAGE) {
        // Drawing every row above it could take minutes.
        matching.unshift(...matching.splice(asked, 1));
        asked = 0;
      }
      const row = extend()[asked];
      if (!row) return;
      await open(row, matching[asked], -1);
      row.scrollIntoView();
    };
  }, status);

  more.onclick = () => extend()[0].querySelector("button").focus({ preventScroll: true });
  hardgate.whenChanged(form, ({ name, value }) => {
    remember({ [name]: value, case: "" }, { step: true, typing: name === "find" ? name : null });
    draw();
  });

  return () => {
    const { show, find } = form.elements;
    show.value = hardgate.asked("show");
    show.selectedIndex = Math.max(show.selectedIndex, 0);
    find.value = hardgate.asked("find");
    draw();
  };
};
