// Changes that remove or replace something, and the button that takes them back.

import { byId } from "./dom.js";
import { same, state, update } from "./state.js";

const steps = [];
const keyOf = (item) => item.id ?? item.name ?? JSON.stringify(item);

export function undoably(message, changes) {
  const before = Object.fromEntries(Object.keys(changes).map((name) => [name, state[name]]));
  if (!same(before, changes)) steps.push({ message, before, after: changes });
  update(changes);
  show();
}

/** What has joined a list since, perhaps in another tab, stays in it. */
function undo() {
  const { before, after } = steps.pop();
  const restored = Object.entries(before).map(([name, value]) => {
    if (name === "span" || !Array.isArray(value)) return [name, value];
    const known = new Set([...value, ...after[name]].map(keyOf));
    return [name, [...value, ...state[name].filter((item) => !known.has(keyOf(item)))]];
  });
  update(Object.fromEntries(restored));
  show();
}

/** Say why something was not done, where the last change is told. */
export function say(message) {
  byId("undo-message").textContent = message;
  byId("undo-bar").hidden = !message;
  byId("undo").hidden = true;
}

function show() {
  say(steps.at(-1)?.message ?? "");
  byId("undo").hidden = false;
}

byId("undo").onclick = undo;
byId("undo-close").onclick = () => (byId("undo-bar").hidden = true);
