// The search box. It matches inside words, which is what Chinese needs: it has no spaces to split at.
"use strict";

(() => {
  const { element, remember, words } = hardgate;
  const PAGE = 30;
  const form = document.querySelector(".search");
  const input = form.elements.q;
  const panel = form.querySelector(".results");
  const [status, list, more, limits] = panel.children;
  let entries;
  let drawn = Promise.resolve();

  async function loadEntries({ pages, rows, starts }) {
    const texts = await hardgate.loadTexts(starts);
    entries ??= rows.map(([page, anchor, title, place, numbers]) => {
      const address = pages[page] + (anchor && `#${anchor}`);
      return { address, title, place, name: hardgate.searchable(title), texts: numbers.map((number) => texts[number]) };
    });
  }

  function result({ address, title, place, texts }, terms, idOnly) {
    const heading = [element("b", {}, hardgate.oneLine(title)), " ", element("small", {}, hardgate.oneLine(place))];
    const around = hardgate.excerpt(texts, terms);
    const text = around.length ? around : [hardgate.oneLine(texts[0]?.text.slice(0, 100) ?? idOnly)];
    return element("li", {}, element("a", { href: new URL(address, hardgate.root) }, ...heading, element("p", {}, ...text)));
  }

  const search = hardgate.latestOnly(async (terms, most) => {
    if (!entries) status.textContent = words.searching;
    const index = await hardgate.load("search");
    await loadEntries(index);
    const matches = hardgate.matcher(terms);
    const found = entries.filter(({ name, texts }) => matches([name, ...texts]));
    const rank = ({ name }) => (name.folded === terms.join(" ") ? 0 : name.folded.includes(terms[0]) ? 1 : 2);
    const best = found.sort((one, other) => rank(one) - rank(other)).slice(0, most);
    return () => {
      status.textContent = found.length ? hardgate.showing(best.length, found.length) : words.none;
      const notes = found.length ? index.limits : [...index.limits, index.scope];
      limits.replaceChildren(...notes.map((note) => element("p", {}, note)));
      list.replaceChildren(...best.map((entry) => result(entry, terms, index.idOnly)));
      more.hidden = best.length === found.length;
    };
  }, status);

  // The address holds the query. The history's entry holds how many results are open, if any.
  function show(most) {
    const terms = hardgate.terms(input.value);
    panel.hidden = !(most && terms.length);
    if (!panel.hidden) drawn = search(terms, most);
    if (terms.length) remember({}, { state: { results: most } });
  }

  const open = () => panel.hidden && show(PAGE);
  const close = () => panel.hidden || show(0);

  function restore(otherwise) {
    input.value = hardgate.asked("q");
    show(history.state?.results ?? otherwise);
  }

  hardgate.whenChanged(form, () => {
    remember({ q: input.value }, { step: true, typing: "q" });
    show(PAGE);
  });
  input.addEventListener("focus", open);
  input.addEventListener("click", open);
  more.addEventListener("click", async () => {
    const shown = list.children.length;
    show(shown + PAGE);
    await drawn;
    list.children[shown]?.firstChild.focus();
  });
  form.addEventListener("submit", async () => {
    if (panel.hidden) return open();
    await drawn;
    list.querySelector("a")?.click();
  });
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape" && !panel.hidden) {
      // The first press closes the results. The next is the browser's, and empties the box.
      event.preventDefault();
      input.focus();
      close();
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    open();
    const stops = [input, ...panel.querySelectorAll("a, button:not([hidden])")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });
  for (const name of ["click", "focusin"]) {
    document.addEventListener(name, ({ target }) => form.contains(target) || close());
  }
  addEventListener("popstate", () => restore(0));
  restore(PAGE);
})();
