// The names of the scales that the user has chosen.

import { about } from "./api.js";
import { element, quietButton, refill } from "./dom.js";
import { resolved, state, update, watch } from "./state.js";
import { say, undoably } from "./undo.js";

export const TOO_MANY = `The explorer shows up to ${about.max_scales} scales at once; remove one first.`;

export const nameOf = (scale) => scale.name ?? scale;
export const isChosen = (name) => state.scales.includes(name);

/** The scales that a control offers without a search. */
export const offered = () => [...new Set([...about.scales, ...state.made.map(nameOf), ...state.scales])];

export function labelOf(name) {
  return resolved(name) === name ? name.replace(/\.[a-z]\.\d+\b/g, "").replace(":", " – ").replaceAll("_", " ") : name;
}

export function choose(name) {
  if (isChosen(name)) return;
  state.scales.length < about.max_scales ? update({ scales: [...state.scales, name] }) : say(TOO_MANY);
}

export function chooseButton(name) {
  const chosen = isChosen(name);
  const properties = { ariaLabel: `Choose ${name}`, ariaPressed: chosen, className: "choose" };
  const onclick = () => (chosen ? drop(name) : choose(name));
  return element("button", { onclick, ...properties }, chosen ? "Chosen" : "Choose");
}

function drop(name) {
  undoably(`“${labelOf(name)}” is no longer chosen.`, { scales: state.scales.filter((other) => other !== name) });
}

function chip(name) {
  const remove = quietButton("×", () => drop(name), { ariaLabel: `Remove ${labelOf(name)}` });
  return element("li", { title: name }, labelOf(name), remove);
}

watch(null, ["scales"], () => {
  for (const list of document.querySelectorAll(".chosen")) {
    const clear = element("li", {}, quietButton("Clear", () => undoably("No scale is chosen now.", { scales: [] })));
    refill(list, state.scales.length ? [...state.scales.map(chip), clear] : []);
  }
});
