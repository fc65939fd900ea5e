// What the other scripts share: loading data, building elements, matching text, keeping the address.
"use strict";

const hardgate = (() => {
  const root = new URL("..", document.currentScript.src);
  const words = document.querySelector(".search").dataset;
  const loading = new Map();
  const waiting = new Map();

  // Data comes as scripts, because a page opened from a folder may not fetch files.
  function load(name) {
    if (!loading.has(name)) {
      const script = element("script", { src: new URL(`data/${name}.js`, root) });
      const arrival = new Promise((resolve, reject) => {
        waiting.set(name, resolve);
        // A file that was cut short loads, but delivers nothing.
        script.onload = script.onerror = () => {
          if (!waiting.delete(name)) return;
          loading.delete(name);
          reject(new Error(words.unloaded));
        };
      });
      loading.set(name, arrival);
      document.head.append(script);
    }
    return loading.get(name);
  }

  function receive(name, value) {
    waiting.get(name)(value);
    waiting.delete(name);
  }

  // Strings among the children become text, never markup.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // JSON inside a JSON string doubles the backslashes. The halves of a surrogate pair join up.
  const ESCAPE = /(?<!\\)\\+(?:u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5}))/g;
  const unescaped = (text) => text.replace(ESCAPE, (_, short, long) => String.fromCodePoint(parseInt(short ?? long, 16)));
  // Lower case has two sigmas, and which one a word gets depends on where it is cut.
  const plain = (text) => text.normalize("NFKC").toLowerCase().replaceAll("ς", "σ");
  const fold = (text) => plain(unescaped(text));
  const terms = (query) => fold(query).split(/\s+/).filter(Boolean);

  // The texts that search.py numbered. Only the files that hold the wanted ones are loaded.
  const texts = [];
  const filesRead = new Set();
  async function loadTexts(starts, numbers) {
    const files = new Set(numbers?.map((number) => starts.findLastIndex((start) => start <= number)) ?? starts.keys());
    const read = async (file) => {
      const found = await load(`texts/${file}`);
      if (filesRead.has(file)) return;
      filesRead.add(file);
      found.forEach((text, at) => (texts[starts[file] + at] = searchable(text)));
    };
    await Promise.all([...files].map(read));
    return texts;
  }

  function searchable(written) {
    const text = unescaped(written);
    return { text, folded: plain(text) };
  }

  // A test of whether some texts hold every term between them. It reads a shared text only once.
  function matcher(wanted) {
    const tests = wanted.map((term) => {
      const known = new Map();
      return (one) => known.get(one) ?? known.set(one, one.folded.includes(term)).get(one);
    });
    return (some) => tests.every((test) => some.some(test));
  }

  // Where a place in the folded text lies in the text itself. Folding can change its length.
  function unfolded(text, place) {
    let at = 0;
    for (const step of [4096, 64, 1]) {
      while (at < text.length) {
        let end = at + step;
        while (/[\udc00-\udfff\p{M}]/u.test(text[end] ?? "")) end++;
        const { length } = plain(text.slice(at, end));
        if (length > place) break;
        place -= length;
        at = end;
      }
    }
    return at;
  }

  // Controls, marks that reorder the text around them, and half a character at a cut.
  const oneLine = (text) => text.replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}]+/gu, " ");

  // The words around each term, as children for an element. Empty where no text has any term.
  function excerpt(some, wanted) {
    const held = ({ folded }) => wanted.filter((term) => folded.includes(term)).length;
    const best = wanted.length > 1 ? [...some].sort((one, other) => held(other) - held(one)) : some;
    const hits = wanted.flatMap((term) => {
      const order = best.findIndex(({ folded }) => folded.includes(term));
      if (order < 0) return [];
      const { text, folded } = best[order];
      const place = folded.indexOf(term);
      const start = unfolded(text, place);
      return { order, text, start, end: Math.max(unfolded(text, place + term.length), start + 1) };
    });
    hits.sort((one, other) => one.order - other.order || one.start - other.start);
    const [BEFORE, AFTER] = [30, 60];
    const near = (one, next) => one && next && one.order === next.order && next.start - one.end <= BEFORE + AFTER;
    return hits.flatMap(({ text, start, end }, at) => {
      const [last, hit, next] = [hits[at - 1], hits[at], hits[at + 1]];
      const from = near(last, hit) ? last.end : Math.max(start - BEFORE, 0);
      const to = near(hit, next) ? end : end + AFTER;
      const opening = near(last, hit) ? "" : (last ? " " : "") + (from ? "…" : "");
      const closing = !near(hit, next) && to < text.length ? "…" : "";
      const mark = element("mark", {}, oneLine(text.slice(Math.max(start, from), end)));
      return [opening + oneLine(text.slice(from, start)), mark, oneLine(text.slice(end, to)) + closing];
    });
  }

  // Draws only the answer to the latest request, and says so when data is missing.
  function latestOnly(prepare, status) {
    let latest = 0;
    return async (...given) => {
      const turn = ++latest;
      try {
        const draw = await prepare(...given);
        if (turn === latest) draw();
      } catch (error) {
        status.textContent = error.message;
        throw error;
      }
    };
  }

  const asked = (name) => new URLSearchParams(location.search).get(name) ?? "";

  // Puts values in the address beside the others there; an empty one is taken out. A `step` is one
  // that Back undoes. Typing makes one step, however many keys it takes.
  function remember(values, { hash = location.hash, step = false, typing = null, state = {} } = {}) {
    const address = Object.assign(new URL(location), { hash });
    for (const [name, value] of Object.entries(values)) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    const isStep = step && address.href !== location.href && !(typing && typing === history.state?.typing);
    const kept = { ...history.state, ...state, ...(isStep && { typing }) };
    history[isStep ? "pushState" : "replaceState"](kept, "", address);
  }

  function whenChanged(form, update) {
    // Else the browser puts back values of its own after Back, and they differ from the address.
    form.autocomplete = "off";
    form.addEventListener("input", (event) => update(event.target));
    form.addEventListener("submit", (event) => event.preventDefault());
  }

  const section = document.querySelector("[data-section]").dataset.section;
  document.querySelector(`.tabs a[href$="${section}"]`).setAttribute("aria-current", "page");

  return {
    root,
    words,
    load,
    receive,
    element,
    fold,
    terms,
    loadTexts,
    searchable,
    matcher,
    oneLine,
    excerpt,
    latestOnly,
    asked,
    remember,
    whenChanged,
    showing: (shown, total) => words.found.replace("{shown}", shown).replace("{total}", total),
  };
})();
