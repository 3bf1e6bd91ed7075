// The form that says what to read in a table.

import { about } from "./api.js";
import { labelOf, nameOf } from "./chosen.js";
import { byId, element, quietButton, table as tableOf } from "./dom.js";
import { state, update, watch } from "./state.js";
import { listed } from "./text.js";

const MOST_GROUPS = 200;
const FEW_GROUPS = 6;
let offered = [];

export function showChoices(table) {
  const names = table.columns.map((column) => column.name);
  const groupings = table.columns.filter(({ values }) => values > 1 && values <= MOST_GROUPS);
  const likely = groupings.find(({ values }) => values <= FEW_GROUPS && 2 * values < table.rows);
  const order = state.order ?? { text_column: table.text_column, by: likely?.name, terms: [] };
  byId("preview").replaceChildren(tableOf(names, table.preview));
  fill("text-column", names, order.text_column);
  fill("by", groupings.map((column) => column.name), order.by, "No groups");
  fill("unit", names, order.unit, "Text");
  const needsTerms = state.order ? order.terms.length : !table.has_targets;
  byId("reads").value = order.whole_text ? "whole" : needsTerms ? "terms" : "own";
  byId("terms").value = order.terms.join(", ");
  showScales(order.scales ?? (state.scales.length ? state.scales : about.scales.slice(0, 2)));
  adjust();
}

export function readOrder() {
  const reads = byId("reads").value;
  const [scales, terms] = [ticked(), reads === "terms" ? listed(byId("terms").value) : []];
  if (!scales.length) throw new Error("No scale is ticked; tick one or more.");
  if (reads === "terms" && !terms.length) throw new Error("There is no word to read; type one.");
  return {
    scales,
    text_column: byId("text-column").value,
    terms,
    whole_text: reads === "whole",
    by: byId("by").value || null,
    unit: (byId("by").value && byId("unit").value) || null,
  };
}

function fill(id, names, chosen, none) {
  const options = names.map((value) => element("option", { value, selected: value === chosen }, value));
  byId(id).replaceChildren(...(none ? [element("option", { value: "" }, none)] : []), ...options);
}

function ticked() {
  const boxes = byId("table-scales").querySelectorAll("input");
  return offered.filter((_, at) => boxes[at].checked);
}

function showScales(scales) {
  const names = scales.map(nameOf);
  const all = [...about.scales, ...scales, ...state.scales];
  offered = [...new Map(all.map((scale) => [nameOf(scale), scale])).values()];
  const boxes = offered.map((scale) => {
    const box = element("input", { type: "checkbox", checked: names.includes(nameOf(scale)) });
    return element("label", { title: nameOf(scale) }, box, labelOf(scale));
  });
  const more = quietButton("Find or make another…", () => update({ view: "scales" }));
  byId("table-scales").replaceChildren(...boxes, more);
}

function adjust() {
  byId("terms").required = byId("reads").value === "terms";
  byId("terms").hidden = !byId("terms").required;
  byId("unit").disabled = !byId("by").value;
}

byId("order").onchange = adjust;
watch("table", ["scales"], () => offered.length && showScales([...ticked(), ...state.scales]));
