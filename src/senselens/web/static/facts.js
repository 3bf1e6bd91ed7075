// What a scale's poles mean, and how far to trust it.

import { labelOf } from "./chosen.js";
import { element, hint } from "./dom.js";

export function scaleFacts({ scale, low, high, low_definition, high_definition, ...trust }) {
  const pole = (side, word, definition) => hint(`${side}: `, element("b", {}, word), word === definition ? "" : ` · ${definition}`);
  return element(
    "div",
    { className: "facts" },
    element("strong", {}, labelOf(scale)),
    scale.includes(":") && element("code", {}, scale),
    pole("Low", low, low_definition),
    pole("High", high, high_definition),
    hint(reliability(trust)),
  );
}

function reliability({ agreement, weak, origin }) {
  if (agreement === null) return `Reliability not measured: this is ${origin}.`;
  const verdict = weak ? "Weak, so it places words only roughly" : "Reliability";
  return `${verdict}: r = ${agreement.toFixed(2)} with model-labelled words left out.`;
}
