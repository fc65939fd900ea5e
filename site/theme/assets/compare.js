// The page of comparisons. The address says what it shows, so that reload and Back work.
"use strict";

document.querySelectorAll("#picker").forEach((form) => {
  const { asked, remember } = hardgate;
  const panes = { grid: document.getElementById("grids"), pair: document.getElementById("pair") };
  const tabs = document.querySelectorAll(".views a");
  const choice = document.getElementById("grid-choice");
  const grids = new Map([...document.querySelectorAll("[data-grid]")].map((section) => [section, hardgate.grid(section)]));
  const drawPicker = hardgate.picker(form);
  const gone = hardgate.element("p", { className: "notice warn" }, hardgate.cases.words.no_such_grid);

  function drawGrid() {
    const { suite } = choice.elements;
    suite.value = asked("suite") || suite.options[0].value;
    if (suite.value) {
      gone.remove();
    } else {
      choice.before(gone);
      suite.selectedIndex = 0;
    }
    for (const [section, draw] of grids) {
      section.hidden = section.dataset.grid !== suite.value;
      if (!section.hidden) draw();
    }
  }

  function draw() {
    // A change's page links here with its run alone.
    const wanted = asked("view") || (asked("a") || asked("b") ? "pair" : "grid");
    const view = panes.grid && wanted !== "pair" ? "grid" : "pair";
    for (const [name, pane] of Object.entries(panes)) pane?.toggleAttribute("hidden", name !== view);
    for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
    if (view === "grid") drawGrid();
    else drawPicker();
  }

  function go(values) {
    remember(values, { step: true, hash: "" });
    draw();
  }

  for (const tab of tabs) {
    tab.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go({ view: tab.dataset.view });
    };
  }
  if (choice) hardgate.whenChanged(choice, ({ value }) => go({ suite: value, case: "" }));
  addEventListener("popstate", draw);
  draw();
});
