// Find scales and choose them.

import { ask, newest } from "./api.js";
import "./check.js";
import { choose, drop, isChosen } from "./chosen.js";
import { afterPause, byId, element, hint, refill } from "./dom.js";
import { showCommand } from "./downloads.js";
import { state, update, watch } from "./state.js";

const alert = byId("search-error");
let found = [];

function search() {
  if (!byId("query").matches(":focus")) byId("query").value = state.query;
  return ask(`scales?${new URLSearchParams({ query: state.query })}`);
}

function show({ scales = [], by_meaning, command } = {}) {
  found = scales;
  const remark = by_meaning ? "No scale has this word. These are nearest in meaning." : "";
  byId("search-remark").textContent = remark;
  byId("search-command").hidden = !command;
  showCommand(byId("search-command"), command, [], alert);
  showFound();
}

function showFound() {
  byId("none-chosen").hidden = state.scales.length > 0;
  byId("use-chosen").hidden = !state.scales.length;
  refill(byId("found"), found.map(item));
}

function item({ scale, low, high, low_definition, high_definition }) {
  const chosen = isChosen(scale);
  const isPair = scale.includes(":");
  const onclick = () => (chosen ? drop(scale) : choose(scale));
  const ariaLabel = `Choose ${scale}`;
  const description = element(
    "div",
    {},
    element("strong", {}, isPair ? `${low} – ${high}` : scale),
    element("code", {}, isPair ? scale : `${low} – ${high}`),
    hint(`Low: ${low_definition}`),
    hint(`High: ${high_definition}`),
  );
  const label = chosen ? "Chosen" : "Choose";
  return element("li", {}, description, element("button", { onclick, ariaLabel, ariaPressed: chosen }, label));
}

const typed = () => update({ query: byId("query").value.trim() });
byId("query").oninput = afterPause(typed);
byId("search").onsubmit = (event) => {
  event.preventDefault();
  typed();
};

watch("scales", ["query"], newest(byId("found"), alert, search, show));
watch("scales", ["scales"], showFound);
