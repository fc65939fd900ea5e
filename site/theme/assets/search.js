// The search box. It matches inside words, which is what Chinese needs: it has no spaces to split at.
"use strict";

(() => {
  const { element, fold } = hardgate;
  const MOST_RESULTS = 30;
  const form = document.querySelector(".search");
  const input = form.elements.query;
  const panel = form.querySelector(".results");
  const [status, list] = panel.children;
  let entries;

  function excerpt(text, term) {
    const shown = text.normalize("NFKC");
    const at = shown.toLowerCase().indexOf(term);
    if (at < 0) return [shown.slice(0, 100)];
    const end = at + term.length;
    const before = (at > 30 ? "…" : "") + shown.slice(Math.max(0, at - 30), at);
    return [before, element("mark", {}, shown.slice(at, end)), shown.slice(end, end + 70)];
  }

  function result({ address, title, place, text }, term) {
    const heading = [element("b", {}, title), " ", element("small", {}, place)];
    const href = new URL(address, hardgate.root);
    return element("li", {}, element("a", { href }, ...heading, element("p", {}, ...excerpt(text, term))));
  }

  const search = hardgate.latestOnly(async () => {
    const terms = hardgate.terms(input.value);
    panel.hidden = !terms.length;
    const rows = await hardgate.load("search");
    entries ??= rows.map(([address, title, place, text]) => {
      return { address, title, place, text, folded: fold(`${title} ${text}`) };
    });
    const found = terms.length ? entries.filter((entry) => terms.every((term) => entry.folded.includes(term))) : [];
    const named = (entry) => fold(entry.title).includes(terms[0]);
    const best = [...found.filter(named), ...found.filter((entry) => !named(entry))].slice(0, MOST_RESULTS);
    return () => {
      status.textContent = found.length ? hardgate.showing(best.length, found.length) : hardgate.words.none;
      list.replaceChildren(...best.map((entry) => result(entry, terms[0])));
    };
  }, status);

  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    list.querySelector("a")?.click();
  });
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") panel.hidden = true;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [input, ...list.querySelectorAll("a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });
  document.addEventListener("click", ({ target }) => {
    if (target !== input) panel.hidden = true;
  });
  document.addEventListener("focusin", ({ target }) => {
    if (!form.contains(target)) panel.hidden = true;
  });
})();
