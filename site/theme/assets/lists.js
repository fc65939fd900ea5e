// Filters and paging for lists of cases, and the filter of the list of changes.
"use strict";

(() => {
  const { fold } = hardgate;

  function whenChanged(form, update) {
    form.addEventListener("input", () => update());
    form.addEventListener("submit", (event) => event.preventDefault());
  }

  function caseList(list) {
    const form = list.querySelector("form");
    const status = form.querySelector("[role=status]");
    const holder = list.querySelector(".cards");
    const more = list.querySelector(".more");
    const cards = new Map([...holder.children].entries());
    const pageSize = cards.size;
    const load = (part) => hardgate.load(`${list.dataset.list}/${part}`);
    let limit = pageSize;
    let folded;

    async function cardAt(position, { inPage, chunk }) {
      if (!cards.has(position)) {
        const markup = await load(Math.floor((position - inPage) / chunk));
        // The site's templates made this markup, and escaped all text in it.
        const template = hardgate.element("template", { innerHTML: markup[(position - inPage) % chunk] });
        if (!cards.has(position)) cards.set(position, template.content.firstElementChild);
      }
      return cards.get(position);
    }

    function matching(rows) {
      const wanted = Object.fromEntries(new FormData(form));
      const terms = hardgate.terms(wanted.text);
      folded ??= rows.map((row) => fold(row[4]));
      return [...rows.keys()].filter((position) => {
        const [, kinds, suite, category] = rows[position];
        const offered = { kind: kinds, suite: [suite], category: [category] };
        const fits = Object.entries(offered).every(([name, values]) => !wanted[name] || values.includes(wanted[name]));
        return fits && terms.every((term) => folded[position].includes(term));
      });
    }

    // A linked case that lies beyond the page is put first.
    const update = hardgate.latestOnly(async (linked) => {
      const index = await load("index");
      const found = matching(index.rows);
      const positions = found.slice(0, limit);
      const position = index.rows.findIndex(([anchor]) => anchor === linked);
      if (position >= 0 && !positions.includes(position)) positions.unshift(position);
      const shown = await Promise.all(positions.map((at) => cardAt(at, index)));
      return () => {
        holder.replaceChildren(...shown);
        status.textContent = shown.length ? hardgate.showing(shown.length, found.length) : hardgate.words.none;
        more.hidden = found.length <= limit;
      };
    }, status);

    async function followLink() {
      const anchor = location.hash.slice(1);
      if (!anchor.startsWith("case.")) return;
      if (!document.getElementById(anchor)) {
        form.reset();
        await update(anchor);
      }
      if (!document.getElementById(anchor)) {
        const { rows, moved } = await load("index");
        const isRenamed = moved[anchor] && !rows.some(([listed]) => listed === anchor);
        if (isRenamed) return location.replace(moved[anchor]);
      }
      const card = document.getElementById(anchor);
      if (card) card.open = true;
      (card ?? list).scrollIntoView();
    }

    whenChanged(form, () => {
      limit = pageSize;
      update();
    });
    more.addEventListener("click", () => {
      limit += 100;
      update();
    });
    addEventListener("hashchange", followLink);
    followLink();
  }

  function changeList(form) {
    const rows = [...document.querySelectorAll(".changes > li")];
    whenChanged(form, () => {
      const { verdict, text } = Object.fromEntries(new FormData(form));
      const terms = hardgate.terms(text);
      for (const row of rows) {
        const fits = !verdict || row.dataset.verdict === verdict;
        row.hidden = !(fits && terms.every((term) => fold(row.textContent).includes(term)));
      }
      const shown = rows.filter((row) => !row.hidden).length;
      form.querySelector("[role=status]").textContent = hardgate.showing(shown, rows.length);
    });
  }

  document.querySelectorAll(".case-list").forEach(caseList);
  document.querySelectorAll("#change-filters").forEach(changeList);
})();
