// A use's definitions and synonyms.

import { byId, element, percent } from "./dom.js";
import { state } from "./state.js";

/** Without an explanation, they are cleared. */
export function showDefinitions(use, doubt) {
  const { definitions = [], synonyms = [] } = use ?? {};
  const target = use && (use.target.length > 40 ? `${use.target.slice(0, 40)}…` : use.target);
  byId("definitions-title").textContent = use ? `What “${target}” means here` : "Definitions";
  byId("definitions-remark").textContent = use ? remark(use, doubt) : "";
  byId("definitions").replaceChildren(...definitions.map(item));
  byId("similar").hidden = !synonyms.length;
  byId("synonyms").replaceChildren(...synonyms.map((word) => element("li", {}, word)));
}

function remark({ definitions, open }, doubt) {
  if (!definitions.length) return "The dictionary lacks this word.";
  if (open && !state.open) return "The dictionary lacks this word. These are the nearest of other words.";
  if (open) return "From the whole dictionary, so these need not be the word's own senses.";
  return doubt && `${doubt} Try the whole dictionary.`;
}

function item({ sense, definition, probability, source }) {
  const bar = element("div", { className: "share" });
  bar.style.setProperty("--share", `${100 * probability}%`);
  return element(
    "li",
    {},
    element("div", { className: "number" }, percent(probability), bar),
    element("p", {}, definition, " ", element("code", {}, sense), source === "wordnet" ? "" : ` (${source})`),
  );
}
