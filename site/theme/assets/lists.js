// Filters, paging and links for lists of cases, and the filter of the list of changes.
// The address holds their state: a control writes it there, and the list is drawn from there.
"use strict";

(() => {
  const { asked, element, remember, words } = hardgate;
  const MORE = 100;

  const fieldsOf = (form) => [...form.querySelectorAll("select, input")];
  const valuesOf = (form) => Object.fromEntries(new FormData(form));
  const linkedCase = () => (location.hash.startsWith("#case.") ? location.hash.slice(1) : "");
  const otherHash = () => (linkedCase() ? "" : location.hash);

  function fillFromAddress(form) {
    for (const field of fieldsOf(form)) {
      field.value = asked(field.name);
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
  }

  function keepInAddress(form, update) {
    hardgate.whenChanged(form, (field) => {
      const typing = field.type === "search" ? field.name : null;
      remember({ ...valuesOf(form), shown: "" }, { hash: otherHash(), step: true, typing });
      update();
    });
  }

  // A page that is served over plain HTTP has no clipboard API, and any page may be refused it.
  async function copy(text) {
    try {
      await navigator.clipboard.writeText(text);
      return true;
    } catch {
      const focused = document.activeElement;
      const field = element("textarea", { value: text, readOnly: true, className: "off-screen" });
      document.body.append(field);
      field.select();
      const copied = document.execCommand("copy");
      field.remove();
      focused.focus({ preventScroll: true });
      return copied;
    }
  }

  // The button stands beside its card: a summary may hold no control, and the rest folds away.
  function copyButtons(list) {
    const toast = list.querySelector(".toast");
    const buttons = new Map();
    let timer;

    async function copyLink(card) {
      toast.replaceChildren();
      const copied = await copy(Object.assign(new URL(location), { search: "", hash: card.id }).href);
      if (!copied) remember({}, { hash: card.id });
      toast.replaceChildren(copied ? list.dataset.copied : list.dataset.notCopied);
      clearTimeout(timer);
      timer = setTimeout(() => toast.replaceChildren(), copied ? 3000 : 10000);
    }

    return (card) => {
      if (!buttons.has(card)) {
        const title = list.dataset.copy.replace("{case}", () => card.querySelector(".id").textContent);
        const onclick = () => copyLink(card);
        buttons.set(card, element("button", { type: "button", className: "copy-link", title, ariaLabel: title, onclick }));
      }
      return buttons.get(card);
    };
  }

  function caseList(list) {
    const form = list.querySelector("form");
    const status = form.querySelector("[role=status]");
    const limits = list.querySelector(".list-limits");
    const holder = list.querySelector(".cards");
    const more = list.querySelector(".more");
    const cards = new Map([...holder.children].entries());
    const openAtFirst = new Map([...cards.values()].map((card) => [card, card.open]));
    const pageSize = cards.size;
    const buttonOf = copyButtons(list);
    const hasCards = pageSize > 0;
    const load = (part) => hardgate.load(`${list.dataset.list}/${part}`);
    const limit = () => Math.max(Number(asked("shown")) || 0, pageSize);
    const opens = (card) => asked("open") === "all" || (asked("open") !== "none" && openAtFirst.get(card));
    const ownState = () => JSON.stringify([...fieldsOf(form).map(({ name }) => asked(name)), limit(), asked("open"), location.hash]);
    let [drawnState, drawnOpen] = ["", ""];
    let searched;

    async function cardAt(position, { inPage, chunk }) {
      if (!cards.has(position)) {
        const markup = await load(Math.floor((position - inPage) / chunk));
        if (!cards.has(position)) {
          // The site's templates made this markup, and escaped all text in it.
          const card = element("template", { innerHTML: markup[(position - inPage) % chunk] }).content.firstElementChild;
          cards.set(position, card);
          openAtFirst.set(card, card.open);
          card.open = opens(card);
        }
      }
      return cards.get(position);
    }

    // Each card's texts, and what the reader should know about those that are not there.
    async function loadTexts() {
      status.textContent = words.searching;
      const own = await load("texts");
      const pool = await hardgate.loadTexts(own.starts, own.texts.flat());
      return { texts: own.texts.map((numbers) => numbers.map((number) => pool[number])), limits: own.limits };
    }

    function matching(rows, wanted, terms) {
      const matches = hardgate.matcher(terms);
      return [...rows.keys()].filter((position) => {
        const [, kinds, suite, category] = rows[position];
        const offered = { kind: kinds, suite: [suite], category: [category] };
        const fits = Object.entries(offered).every(([name, values]) => !wanted[name] || values.includes(wanted[name]));
        return fits && (!terms.length || matches(searched.texts[position]));
      });
    }

    function showHit(card, around) {
      card.querySelector(".hit")?.remove();
      if (around.length) card.querySelector("summary").append(element("span", { className: "hit" }, ...around));
    }

    function foldCards() {
      drawnOpen = asked("open");
      for (const card of cards.values()) card.open = opens(card);
    }

    function reveal(anchor) {
      const card = document.getElementById(anchor);
      for (const each of cards.values()) each.classList.toggle("linked", each === card);
      if (card) card.open = true;
      (card ?? list).scrollIntoView();
    }

    const update = hardgate.latestOnly(async ({ follow } = {}) => {
      drawnState = ownState();
      const [wanted, linked] = [valuesOf(form), linkedCase()];
      const terms = hasCards ? hardgate.terms(wanted.text) : [];
      const index = hasCards ? await load("index") : { rows: [], moved: {} };
      if (terms.length) searched ??= await loadTexts();
      const found = matching(index.rows, wanted, terms);
      const position = index.rows.findIndex(([anchor]) => anchor === linked);
      const moved = position < 0 && index.moved[linked] && new URL(index.moved[linked], location);
      if (moved && moved.hash !== location.hash) return () => location.replace(moved);
      if (position >= 0 && !found.includes(position)) return clearFilters;
      const positions = found.slice(0, limit());
      // A linked case that lies beyond the page is put first.
      if (position >= 0 && !positions.includes(position)) positions.unshift(position);
      const shown = await Promise.all(positions.map((at) => cardAt(at, index)));
      return () => {
        shown.forEach((card, at) => showHit(card, terms.length ? hardgate.excerpt(searched.texts[positions[at]], terms) : []));
        holder.replaceChildren(...shown.flatMap((card) => [card, buttonOf(card)]));
        // A kind's count includes the cases that were left out. Other filters cannot see those.
        const { cases, leftOut } = form.elements.kind.selectedOptions[0].dataset;
        const total = terms.length || wanted.suite || wanted.category ? found.length : Number(cases);
        status.textContent = total ? hardgate.showing(shown.length, total) : words.none;
        const notes = [linked && position < 0 && list.dataset.notHere, leftOut, ...(terms.length ? searched.limits : [])];
        limits.replaceChildren(...notes.filter(Boolean).map((note) => element("p", {}, note)));
        more.hidden = shown.length === found.length;
        if (follow && linked) reveal(linked);
      };
    }, status);

    // A link to a case outranks filters that hide it.
    function clearFilters() {
      remember(Object.fromEntries(fieldsOf(form).map(({ name }) => [name, ""])));
      restore();
    }

    function restore() {
      fillFromAddress(form);
      if (asked("open") !== drawnOpen) foldCards();
      update({ follow: true });
    }

    function rememberView(values, options) {
      remember(values, options);
      drawnState = ownState();
    }

    keepInAddress(form, update);
    form.addEventListener("click", ({ target }) => {
      if (target.type !== "button") return;
      rememberView({ open: target.value }, { hash: otherHash() });
      foldCards();
    });
    // `toggle` would not do: it also fires for cards that open by themselves.
    holder.addEventListener("click", ({ target }) => {
      const card = target.closest("summary")?.parentElement;
      if (card?.parentElement !== holder) return;
      if (!card.open) rememberView({}, { hash: card.id });
      else if (card.id === linkedCase()) rememberView({}, { hash: "" });
    });
    more.addEventListener("click", async () => {
      const before = new Set(holder.children);
      remember({ shown: limit() + MORE });
      await update();
      [...holder.children].find((card) => !before.has(card))?.firstElementChild.focus({ preventScroll: true });
    });
    // It fires for a link within the page too.
    addEventListener("popstate", () => ownState() === drawnState || restore());

    for (const card of cards.values()) card.after(buttonOf(card));
    // The page already shows the unfiltered list, so that needs no data.
    const isNarrowed = limit() > pageSize || fieldsOf(form).some(({ name }) => asked(name));
    if (isNarrowed || (linkedCase() && !document.getElementById(linkedCase()))) return restore();
    drawnState = ownState();
    foldCards();
    if (linkedCase()) reveal(linkedCase());
  }

  function changeList(form) {
    const rows = [...document.querySelectorAll(".changes > li")];
    const status = form.querySelector("[role=status]");

    function update() {
      const { verdict, text } = valuesOf(form);
      const terms = hardgate.terms(text);
      for (const row of rows) {
        const fits = !verdict || row.dataset.verdict === verdict;
        row.hidden = !(fits && terms.every((term) => hardgate.fold(row.textContent).includes(term)));
      }
      const shown = rows.filter((row) => !row.hidden).length;
      status.textContent = shown ? hardgate.showing(shown, rows.length) : words.none;
    }

    function restore() {
      fillFromAddress(form);
      update();
    }

    keepInAddress(form, update);
    addEventListener("popstate", restore);
    restore();
  }

  document.querySelectorAll(".case-list").forEach(caseList);
  document.querySelectorAll("#change-filters").forEach(changeList);
})();
