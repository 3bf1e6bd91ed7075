// The box for the text, the examples, and the texts that were read before.

import { afterPause, byId, fill } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { state, update, watch } from "./state.js";
import { length, slice, unmark } from "./text.js";
import { undoably } from "./undo.js";

const SHOWN = 48;
let marked = null;

const markedIn = ({ text, span }) => span && slice(text, ...span);

/** The earlier texts, with the current one among them unless it is an example. */
export function keptTexts() {
  const { text, texts } = state;
  const isKnown = !text.trim() || texts.includes(text) || EXAMPLES.some((example) => example.text === text);
  return isKnown ? texts : [text, ...texts];
}

/** Brackets pick a target when they are typed or changed. Otherwise it stays on its word. */
function typed() {
  const now = unmark(byId("text").value);
  const isNewMark = now.span && markedIn(now) !== marked;
  marked = markedIn(now);
  update({ text: now.text, span: isNewMark ? now.span : (followed(now.text) ?? now.span) });
}

/** Where the target stands in the edited text: at its nearest use as a whole word. */
function followed(text) {
  if (!state.span) return null;
  const target = markedIn(state);
  const escaped = target.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const letter = "[\\p{Script=Latin}\\p{Script=Cyrillic}\\p{Script=Greek}\\p{N}]";
  const shift = slice(text, 0, state.span[1]) === slice(state.text, 0, state.span[1]) ? 0 : length(text) - length(state.text);
  const distance = (start) => Math.abs(start - state.span[0] - shift);
  const [start] = Array.from(text.matchAll(new RegExp(`(?<!${letter})${escaped}(?!${letter})`, "gu")), ({ index }) => index)
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, 1)
    .map((index) => length(text.slice(0, index)));
  return start === undefined ? null : [start, start + length(target)];
}

export function replaceText(place) {
  update({ texts: keptTexts(), ...place }, { step: true });
}

byId("text").oninput = afterPause(typed);
byId("example").onclick = () => {
  const at = EXAMPLES.findIndex((example) => example.text === state.text);
  replaceText(EXAMPLES[(at + 1) % EXAMPLES.length]);
};
byId("texts").onchange = ({ target }) => replaceText({ text: state.texts[target.value], span: null });
byId("forget-text").onclick = () => {
  const texts = state.texts.filter((text) => text !== state.text);
  undoably("The text was removed.", { texts, text: "", span: null });
};

watch("word", ["text", "texts"], () => {
  if (unmark(byId("text").value).text !== state.text) {
    byId("text").value = state.text;
    marked = markedIn(unmark(state.text));
  }
  const options = state.texts.map((text, at) => [at, text.slice(0, SHOWN) + (text.length > SHOWN ? "…" : "")]);
  fill(byId("texts"), [["", "Your texts", { hidden: true }], ...options], "");
  byId("texts").hidden = !state.texts.length;
  byId("forget-text").hidden = !state.texts.includes(state.text);
});
