// What the other scripts share: loading data, building elements, matching text.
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
        script.onerror = () => {
          loading.delete(name);
          reject(new Error(words.unloaded));
        };
      });
      loading.set(name, arrival);
      document.head.append(script);
    }
    return loading.get(name);
  }

  // Strings among the children become text, never markup.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const terms = (query) => fold(query).split(/\s+/).filter(Boolean);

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

  const section = document.querySelector("[data-section]").dataset.section;
  document.querySelector(`.tabs a[href$="${section}"]`).setAttribute("aria-current", "page");

  return {
    root,
    words,
    load,
    element,
    fold,
    terms,
    latestOnly,
    receive: (name, value) => waiting.get(name)(value),
    showing: (shown, total) => words.found.replace("{shown}", shown).replace("{total}", total),
  };
})();
