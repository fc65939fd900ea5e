// The picker's text filter, which of its cases are open, and links to them. The address holds all three.
"use strict";

hardgate.pickerView = (form, holder, redraw) => {
  const { asked, remember } = hardgate;
  const { words, element } = hardgate.cases;
  const toast = element("p", { className: "toast", role: "status" });
  const linked = () => location.hash.slice(1);
  // The cases that are not as `open` would have them.
  const toggled = () => new Set(asked("toggled").split(" ").filter(Boolean));
  const closedAtFirst = new Set();
  const usual = (id) => (asked("open") ? asked("open") === "all" : !closedAtFirst.has(id));
  const opens = (id) => id === linked() || usual(id) !== toggled().has(id);
  const anchor = (...names) => `case/${names.map((name) => encodeURIComponent(name.toWellFormed()).replaceAll("'", "%27")).join("/")}`;
  let timer;

  // A linked case outranks the filter, and is put first where it lies beyond the page.
  async function narrowed(changes, anchorOf, textsOf, page) {
    const terms = hardgate.terms(asked("text"));
    const texts = terms.length ? await Promise.all(changes.map(async (one) => hardgate.fold((await textsOf(one)).join(" ")))) : [];
    const found = changes.filter((one, at) => terms.every((term) => texts[at].includes(term)) || anchorOf(one) === linked());
    const at = found.findIndex((one) => anchorOf(one) === linked());
    if (at >= page) found.unshift(...found.splice(at, 1));
    return found;
  }

  async function copyLink(id) {
    // The runs that the picker starts on change with the next build.
    const runs = Object.fromEntries(new FormData(document.getElementById("picker")));
    remember(runs, { hash: id });
    const link = Object.assign(new URL(location), { search: new URLSearchParams(runs) }).href;
    const copied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
    toast.textContent = copied ? words.copied : words.not_copied;
    clearTimeout(timer);
    timer = setTimeout(() => toast.replaceChildren(), copied ? 3000 : 10000);
  }

  function card(id, summary, evidence, isOpenAtFirst) {
    closedAtFirst[isOpenAtFirst ? "delete" : "add"](id);
    evidence.querySelector(".foot").append(element("button", { type: "button", onclick: () => copyLink(id) }, words.link));
    const made = element("details", { className: "case", id, open: opens(id) }, summary, evidence);
    // `toggle` would not do: it also fires for cards that open by themselves.
    summary.onclick = () => {
      const others = toggled();
      others[made.open === usual(id) ? "add" : "delete"](id);
      remember({ toggled: [...others].join(" ") }, id === linked() ? { hash: "" } : {});
    };
    return made;
  }

  function drawn() {
    form.hidden = !(asked("text") || holder.querySelector(".case"));
    // Setting it while a Chinese word is being composed would end that word.
    if (form.elements.text.value !== asked("text")) form.elements.text.value = asked("text");
    const found = linked() && document.getElementById(linked());
    if (!found) return;
    found.classList.add("linked");
    found.scrollIntoView();
  }

  hardgate.whenChanged(form, ({ value }) => {
    remember({ text: value }, { step: true, typing: "text", hash: "" });
    redraw();
  });
  form.addEventListener("click", ({ target }) => {
    if (target.type !== "button") return;
    remember({ open: target.value, toggled: "" }, { hash: "" });
    for (const one of holder.querySelectorAll(".case")) one.open = opens(one.id);
  });
  holder.after(toast);

  return { anchor, narrowed, card, drawn };
};
