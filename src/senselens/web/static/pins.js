// Uses that are kept to compare with the one in focus.

import { about } from "./api.js";
import { byId, element, hint, percent, quietButton, refill } from "./dom.js";
import { colours } from "./figures.js";
import { state, update, watch } from "./state.js";
import { quote } from "./text.js";
import { undoably } from "./undo.js";

const same = (a, b) => a.text === b?.text && a.start === b.start && a.end === b.end;
const inFocus = () => state.span && { text: state.text, start: state.span[0], end: state.span[1] };
const isPinned = (use) => state.pins.some((pin) => same(pin, use));
const unpin = (use) => undoably("The use was unpinned.", { pins: state.pins.filter((pin) => !same(pin, use)) });

/** The pinned uses, and last the one in focus. */
export function comparedUses() {
  const use = inFocus();
  return use ? [...state.pins.filter((pin) => !same(pin, use)), use] : state.pins;
}

/** Without a scene, the pins are listed without their readings. */
export function showPins(scene) {
  const uses = state.pins.length ? (scene?.explanations ?? state.pins) : [];
  refill(byId("pins"), uses.map((use, at) => item(use, at, scene)));
}

function item(use, at, scene) {
  const letter = element("span", { className: "letter" }, letterOf(at));
  letter.style.background = scene ? colours(scene.charts.scales)[at] : "var(--muted)";
  const ariaLabel = `Unpin ${letterOf(at)}`;
  const remove = isPinned(use) && quietButton("Unpin", () => unpin(use), { ariaLabel });
  return element("li", {}, letter, quote(use, 70), remove, scene && reading(use, at, scene));
}

function reading(use, at, { same_sense, doubts }) {
  const chance = same_sense[at];
  const [best] = use.definitions;
  const source = best && best.source !== "wordnet" ? ` (${best.source})` : "";
  const definition = [
    doubts[at] && element("strong", {}, `${doubts[at]} `),
    best && `${best.definition}${source} (${percent(best.probability)})`,
  ];
  if (!same_sense.length) return hint(...definition, " · Now click another word, in this text or a new one.");
  if (chance === undefined) return hint(...definition);
  const verdict = chance >= 0.5 ? "Same sense as" : "A different sense from";
  const strong = element("strong", {}, `${verdict} ${letterOf(same_sense.length)}`);
  return hint(...definition, " · ", strong, ` (${percent(Math.max(chance, 1 - chance))} likely)`);
}

function letterOf(at) {
  return String.fromCharCode(65 + at);
}

byId("pin").onclick = () => {
  const use = inFocus();
  isPinned(use) ? unpin(use) : update({ pins: [...state.pins, use] });
};

watch("word", ["text", "span", "pins"], () => {
  const pinned = isPinned(inFocus());
  const full = !pinned && state.pins.length >= about.max_uses - 1;
  byId("pin").disabled = !state.span || full;
  byId("pin").textContent = pinned ? "Unpin" : full ? "No room for more pins" : "Pin to compare";
});
