// The user's workspace, and what the page shows of it.
//
// Back moves between places and never undoes work: only a place is kept in the history. The rest
// is kept in the browser's storage, and the URL's fragment carries what a link needs.

import { EXAMPLES } from "./examples.js";

const isText = (value) => typeof value === "string";
const isObject = (value) => value?.constructor === Object;
const listOf = (test) => (value) => Array.isArray(value) && value.every(test);
const orNull = (test) => (value) => value === null || test(value);
const oneOf = (...values) => (value) => values.includes(value);
const isSpan = (value) => listOf(Number.isInteger)(value) && value.length === 2;
const isUse = (value) => isText(value?.text) && isSpan([value.start, value.end]);
const isWords = (value) =>
  isText(value?.name) && [value.low, value.high].every(listOf(isText)) && listOf(listOf(isText))(value.examples ?? []);

// Each entry's usual value, and the test that a stored or linked value must pass.
const PLACE = {
  view: ["word", oneOf("word", "scales", "table")],
  text: [EXAMPLES[0].text, isText],
  span: [EXAMPLES[0].span, orNull(isSpan)],
};
const LINKED = {
  ...PLACE,
  pins: [[], listOf(isUse)],
  scales: [[], listOf(isText)],
  reading: ["word", oneOf("word", "framing")],
  colour: ["", isText],
  layer: [null, orNull(Number.isInteger)],
  open: [false, oneOf(true, false)],
  query: ["", isText],
  theme: ["", isText],
};
// Each tab has its own of these. A new tab starts from those of the tab that was used last.
const OWN = {
  ...LINKED,
  draft: [null, orNull(isObject)],
  table: ["", isText],
  forms: [{}, isObject],
  run: ["", isText],
  pending: [null, orNull(isObject)],
};
const SHARED = {
  texts: [[], listOf(isText)],
  made: [[], listOf(isWords)],
  tables: [[], listOf(isObject)],
  runs: [[], listOf(isObject)],
};

const PREFIX = "senselens.";
const listeners = [];
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export const state = { ...stored(OWN, "sessionStorage", "localStorage"), ...stored(SHARED, "localStorage") };

/** With `step`, Back returns to the place before the change, as it does after a change of view. */
export function update(changes, { step = false } = {}) {
  const before = entries(PLACE);
  Object.assign(state, changes);
  const isNewPlace = (step || before.view !== state.view) && !same(before, entries(PLACE));
  history[isNewPlace ? "pushState" : "replaceState"](entries(PLACE), "", `#${toUrl()}`);
  store(changes);
  notify();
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

/** A scale as the server takes it: the words of one that was made here, or else its name. */
export const resolved = (name) => state.made.find((scale) => scale.name === name) ?? name;

/** The changes that the URL asks for. A link with a text shows just what its sender saw. */
export function linked(takenNames) {
  const given = new URLSearchParams(location.hash.slice(1));
  const asked = Object.entries(LINKED).flatMap(([name, [usual, isValid]]) => {
    const value = isText(usual) ? given.get(name) : parsed(given.get(name));
    if (isValid(value)) return [[name, value]];
    return given.has("text") ? [[name, name === "span" ? null : usual]] : [];
  });
  const scales = parsed(given.get("scales"));
  const isScales = listOf((scale) => isText(scale) || isWords(scale));
  return { ...Object.fromEntries(asked), ...(isScales(scales) && adopted(scales, takenNames)) };
}

/** A link's own scales join the workspace. One whose name is taken by another gets a number. */
function adopted(scales, takenNames) {
  const made = [...state.made];
  const names = scales.map((scale) => {
    if (isText(scale)) return scale;
    const words = ({ low, high, examples = [] }) => ({ low, high, examples });
    for (let number = 1; ; number++) {
      const name = number > 1 ? `${scale.name} ${number}` : scale.name;
      if (takenNames.some((taken) => taken.toLowerCase() === name.toLowerCase())) continue;
      const holder = made.find((other) => other.name.toLowerCase() === name.toLowerCase());
      if (!holder) made.push({ name, ...words(scale) });
      if (!holder || same(words(holder), words(scale))) return holder?.name ?? name;
    }
  });
  return { scales: names, made };
}

function notify() {
  for (const listener of listeners) listener();
}

function entries(kind) {
  return Object.fromEntries(Object.keys(kind).map((name) => [name, state[name]]));
}

function toUrl() {
  const shown = { ...entries(LINKED), scales: state.scales.map(resolved) };
  const unusual = Object.entries(shown).filter(
    ([name, value]) => ["text", "span"].includes(name) || !same(value, LINKED[name][0]),
  );
  return new URLSearchParams(unusual.map(([name, value]) => [name, isText(value) ? value : JSON.stringify(value)]));
}

/** Each entry from the first of the storages that has it. A browser may forbid them altogether. */
function stored(kind, ...storages) {
  const read = (name) => {
    try {
      return storages.map((storage) => window[storage].getItem(PREFIX + name)).find((json) => json !== null);
    } catch {
      return undefined;
    }
  };
  const found = Object.entries(kind).map(([name, [usual, isValid]]) => {
    const value = parsed(read(name));
    return [name, isValid(value) ? value : usual];
  });
  return Object.fromEntries(found);
}

function store(changes) {
  try {
    for (const [name, value] of Object.entries({ ...entries(OWN), ...changes })) {
      const storages = name in OWN ? [sessionStorage, localStorage] : [localStorage];
      for (const storage of storages) storage.setItem(PREFIX + name, JSON.stringify(value));
    }
    document.getElementById("unsaved").hidden = true;
  } catch {
    document.getElementById("unsaved").hidden = false;
  }
}

function parsed(json) {
  try {
    return JSON.parse(json ?? "");
  } catch {
    return undefined;
  }
}

addEventListener("storage", ({ key }) => {
  if (!(key?.slice(PREFIX.length) in SHARED)) return;
  Object.assign(state, stored(SHARED, "localStorage"));
  notify();
});
