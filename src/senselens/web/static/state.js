// What the page shows. It is kept in the URL's fragment, which browsers send to no server.

import { EXAMPLES } from "./examples.js";

const isText = (value) => typeof value === "string";
const isTexts = (value) => Array.isArray(value) && value.every(isText);
const isSpan = (value) => value?.length === 2 && Array.from(value).every(Number.isInteger);
const isUse = (value) => isText(value?.text) && isSpan([value.start, value.end]);
const isWords = (value) => isText(value?.name) && isTexts(value.low) && isTexts(value.high);
const listOf = (test) => (value) => Array.isArray(value) && value.every(test);
const isScales = listOf((scale) => isText(scale) || isWords(scale));

// Each entry's usual value, and the test that a value from a URL must pass.
const ENTRIES = {
  view: ["word", (name) => ["word", "scales", "table"].includes(name)],
  text: [EXAMPLES[0].text, isText],
  span: [null, isSpan],
  pins: [[], listOf(isUse)],
  scales: [[], isScales],
  layer: [null, Number.isInteger],
  open: [false, (value) => value === true],
  query: ["", isText],
  made: [null, isWords],
  table: ["", isText],
  order: [null, (order) => isScales(order?.scales) && isTexts(order.terms)],
  job: ["", isText],
};

export const state = fromUrl();
const listeners = [];

export function update(changes) {
  const newView = "view" in changes && changes.view !== state.view;
  Object.assign(state, changes);
  history[newView ? "pushState" : "replaceState"](null, "", `#${toUrl()}`);
  for (const listener of listeners) listener();
}

/** Call `listener` whenever `view` is shown and one of the named entries has changed since. */
export function watch(view, names, listener) {
  let seen;
  const check = () => {
    const now = JSON.stringify(names.map((name) => state[name]));
    if ((view && view !== state.view) || now === seen) return;
    seen = now;
    listener();
  };
  listeners.push(check);
  check();
}

addEventListener("popstate", () => {
  Object.assign(state, fromUrl());
  for (const listener of listeners) listener();
});

function fromUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(ENTRIES).map(([name, [usual, isValid]]) => {
    const value = isText(usual) ? given.get(name) : parsed(given.get(name));
    return [name, isValid(value) ? value : usual];
  });
  const found = Object.fromEntries(entries);
  return given.has("text") ? found : { ...found, span: EXAMPLES[0].span };
}

function toUrl() {
  const written = (value) => (isText(value) ? value : JSON.stringify(value));
  const unusual = Object.entries(state).filter(
    ([name, value]) => name === "text" || written(value) !== written(ENTRIES[name][0]),
  );
  return new URLSearchParams(unusual.map(([name, value]) => [name, written(value)]));
}

function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}
