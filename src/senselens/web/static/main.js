// Start the page, and switch between its views.

import { byId } from "./dom.js";
import { state, update, watch } from "./state.js";

function showView() {
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== state.view;
  for (const tab of document.querySelectorAll("nav button")) {
    tab.ariaCurrent = tab.dataset.view === state.view;
    if (tab.ariaCurrent === "true" && document.activeElement.closest("[hidden]")) tab.focus();
  }
}

for (const button of document.querySelectorAll("[data-view]")) {
  button.onclick = () => update({ view: button.dataset.view });
}

// The views need the server's first answer, and show only once their controls work.
try {
  const { about } = await import("./api.js");
  byId("model").textContent = about.model;
  await Promise.all(["word", "scales", "table"].map((view) => import(`./${view}-view.js`)));
  watch(null, ["view"], showView);
} catch (error) {
  byId("start-error").textContent = error.message;
}
