// Colour every word of the text by its score on one scale.

import { about, ask, newest } from "./api.js";
import { labelOf, offered } from "./chosen.js";
import { byId, element, fill, signed } from "./dom.js";
import { resolved, state, update, watch } from "./state.js";
import { segments } from "./text.js";

const REACH = 3;

/** Of a long text, the words around the target. */
function spansToColour() {
  const spans = segments(state.text).filter((part) => part.isWord).map(({ start, end }) => [start, end]);
  const at = Math.max(0, spans.findIndex(([, end]) => end > (state.span?.[0] ?? 0)));
  const first = Math.max(0, Math.min(at - (at % (about.max_coloured / 2)) - about.max_coloured / 4, spans.length - about.max_coloured));
  return { spans: spans.slice(first, first + about.max_coloured), total: spans.length };
}

export function colourWords(words) {
  let last = {};
  async function load() {
    const { text, colour, reading, layer } = state;
    const { spans, total } = colour && text.length <= about.max_text ? spansToColour() : { spans: [] };
    if (!spans.length) return null;
    const body = { text, spans, scale: resolved(colour), reading, layer };
    const key = JSON.stringify(body);
    if (key !== last.key) last = { key, spans, total, ...(await ask("colours", body)) };
    return last;
  }

  function show(answer) {
    const { spans = [], scores, low, high, is_standard, total } = answer ?? {};
    const reach = is_standard ? REACH : Math.max(...(scores ?? []).map(Math.abs));
    words.tint(new Map(spans.map(([start], at) => [start, { lean: scores[at] / reach, label: signed(scores[at]) }])));
    const part = spans.length < total ? ` (the ${spans.length} words around the target)` : "";
    const ramp = element("span", { className: "ramp" });
    byId("colour-key").replaceChildren(...(answer ? [low, ramp, high + part] : []));
  }

  byId("colour").onchange = ({ target }) => update({ colour: target.value });
  watch("word", ["colour", "scales", "made"], () => {
    const names = [...new Set([...offered(), state.colour].filter(Boolean))];
    fill(byId("colour"), [["", "No colours"], ...names.map((name) => [name, `Colour by ${labelOf(name)}`])], state.colour);
  });
  const entries = ["text", "span", "colour", "made", "reading", "layer"];
  watch("word", entries, newest(byId("colour-key"), byId("colour-error"), load, show));
}
