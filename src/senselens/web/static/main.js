// Start the page, switch between its views, and follow links and the history.

import { byId } from "./dom.js";
import { linked, same, state, update, watch } from "./state.js";
import { undoably } from "./undo.js";

function showView() {
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== state.view;
  for (const tab of document.querySelectorAll("nav button")) {
    tab.ariaCurrent = tab.dataset.view === state.view;
    if (tab.ariaCurrent === "true" && document.activeElement.closest("[hidden]")) tab.focus();
  }
}

/** Only a link that was just opened has no place in the history yet. */
function arrive({ taken_names, own_scales }) {
  const changes = history.state ?? linked([...taken_names, ...own_scales]);
  const replaces = (name) => name in changes && state[name].length && !same(changes[name], state[name]);
  Object.assign(state, { view: changes.view ?? state.view }); // arriving is no further step
  const isLoss = ["scales", "pins"].some(replaces);
  isLoss ? undoably("The link replaced your chosen scales and pins.", changes) : update(changes);
}

function start(about) {
  byId("model").textContent = about.model;
  for (const button of document.querySelectorAll("[data-view]")) {
    Object.assign(button, { disabled: false, onclick: () => update({ view: button.dataset.view }) });
  }
  addEventListener("popstate", () => arrive(about));
  arrive(about);
}

// The views need the server's first answer, and show only once their controls work.
try {
  start((await import("./api.js")).about);
  await Promise.all(["word", "scales", "table"].map((view) => import(`./${view}-view.js`)));
  watch(null, ["view"], showView);
} catch (error) {
  byId("start-error").textContent = error.message;
}
