// Find scales by a word or a theme, and choose them.

import { about, ask, newest } from "./api.js";
import { chooseButton } from "./chosen.js";
import { afterPause, byId, element, fill, refill } from "./dom.js";
import { showCommand } from "./downloads.js";
import { scaleFacts } from "./facts.js";
import "./maker.js";
import { state, update, watch } from "./state.js";

const alert = byId("search-error");
let found = [];

function search() {
  const { query, theme } = state;
  if (!byId("query").matches(":focus")) byId("query").value = query;
  byId("theme").value = theme;
  return ask(`scales?${new URLSearchParams({ query, theme })}`);
}

function show({ scales = [], by_meaning, command = "" } = {}) {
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
  refill(byId("found"), found.map((facts) => element("li", {}, scaleFacts(facts), chooseButton(facts.scale))));
}

const typed = () => update({ query: byId("query").value.trim(), theme: "" });
byId("query").oninput = afterPause(typed);
byId("search").onsubmit = (event) => {
  event.preventDefault();
  typed();
};
const usual = about.own_scales.length ? "Your file’s scales" : "Built-in scales";
fill(byId("theme"), [["", usual], ...about.themes.map((theme) => [theme, theme])], state.theme);
byId("theme").onchange = ({ target }) => update({ theme: target.value, query: "" });

watch("scales", ["query", "theme"], newest(byId("found"), alert, search, show));
watch("scales", ["scales"], showFound);
