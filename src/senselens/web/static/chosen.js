// The scales that the user has chosen: names, or words at two poles.

import { about } from "./api.js";
import { element, quietButton, refill } from "./dom.js";
import { state, update, watch } from "./state.js";

export const nameOf = (scale) => scale.name ?? scale;
export const labelOf = (scale) => nameOf(scale).replace(/\.[a-z]\.\d+\b/g, "").replace(":", " – ").replaceAll("_", " ");
export const isChosen = (scale) => state.scales.some((other) => nameOf(other) === nameOf(scale));

const without = (scale) => state.scales.filter((other) => nameOf(other) !== nameOf(scale));
export const choose = (scale) => update({ scales: [...without(scale), scale].slice(-about.max_scales) });
export const drop = (scale) => update({ scales: without(scale) });

watch(null, ["scales"], () => {
  for (const list of document.querySelectorAll(".chosen")) {
    const clear = element("li", {}, quietButton("Clear", () => update({ scales: [] })));
    refill(list, state.scales.length ? [...state.scales.map(chip), clear] : []);
  }
});

function chip(scale) {
  const remove = quietButton("×", () => drop(scale), { ariaLabel: `Remove ${labelOf(scale)}` });
  return element("li", { title: nameOf(scale) }, labelOf(scale), remove);
}
