// Make a scale from a few words, and keep, open or delete those that were made.

import { about, ask, attempt, newest } from "./api.js";
import { showCheck } from "./check.js";
import { chooseButton } from "./chosen.js";
import { byId, element, hint, quietButton, refill } from "./dom.js";
import { same, state, update, watch } from "./state.js";
import { listed } from "./text.js";
import { undoably } from "./undo.js";

const FIELDS = { name: "scale-name", low: "low", high: "high" };
const EMPTY = { name: "", low: "", high: "", examples: [], opened: "" };
const EXAMPLE = {
  ...EMPTY,
  name: "danger",
  low: "safe, gentle, friendly, peaceful, cozy, soothing, innocent, kind, tender, calm, pleasant, warm, comforting, serene, caring, cheerful",
  high: "dangerous, deadly, violent, toxic, vicious, destructive, brutal, lethal, savage, cruel, fierce, fatal, murderous, harmful, poisonous, terrifying",
};
const alert = byId("check-error");
let checked = {};

/** The form as it stands. `opened` names the made scale that it edits. */
const draft = () => ({ ...EXAMPLE, ...state.draft });
const opened = () => state.made.find((scale) => scale.name === draft().opened);
const draftOf = ({ name, low, high, examples = [] }) => ({ name, low: low.join(", "), high: high.join(", "), examples, opened: name });
const folded = (name) => name.normalize("NFKC").toLowerCase();

function scaleOf({ name, low, high, examples }) {
  return { name: name.trim(), low: listed(low), high: listed(high), examples };
}

function validate(scale) {
  const { name } = scale;
  if (!name) throw new Error("The scale has no name; give it one.");
  if (name.includes(":")) throw new Error("A colon names a pair of words; choose a name without one.");
  if ([...about.taken_names, ...about.own_scales].map(folded).includes(folded(name))) {
    throw new Error(`“${name}” already names a scale that this server offers; choose another name.`);
  }
  for (const pole of ["low", "high"]) {
    if (!scale[pole].length) throw new Error(`The ${pole} pole has no words; give it some.`);
    if (scale[pole].length > about.max_words) throw new Error(`The ${pole} pole has over ${about.max_words} words; take some out.`);
    if (scale[pole].some((word) => word.length > about.max_name)) throw new Error(`Put commas between the words of the ${pole} pole.`);
  }
}

async function check(scale) {
  if (!same(scale, checked.scale)) checked = { scale, answer: await ask("scales/check", { scale }) };
  return checked;
}

/** Keep the form's scale once it has passed its check. Another of its name goes only with `replace`. */
function save({ replace = false } = {}) {
  return attempt(byId("make"), alert, async () => {
    const scale = scaleOf(draft());
    validate(scale);
    const other = state.made.find(({ name }) => folded(name) === folded(scale.name));
    const isEdit = other?.name === scale.name && other === opened();
    if (other && !isEdit && !replace) return askToReplace(other);
    byId("name-question").replaceChildren();
    await check(scale);
    const made = other ? state.made.map((each) => (each.name === other.name ? scale : each)) : [...state.made, scale];
    const scales = state.scales.map((name) => (name === other?.name ? scale.name : name));
    const changes = { made, scales, draft: draftOf(scale) };
    other && !same(other, scale) ? undoably(`“${other.name}” was replaced by the new words.`, changes) : update(changes);
  });
}

function askToReplace({ name }) {
  const question = element("p", {}, `You already have a scale called “${name}”. Replace it, or choose another name?`);
  byId("name-question").replaceChildren(question, element("button", { onclick: () => save({ replace: true }) }, "Replace it"));
}

/** `change` gives the scale that the opened one is to become. */
function edit(change) {
  update({ draft: draftOf(change(opened())) });
  save();
}

/** Words that were typed and never saved come back with Undo. */
function open(next) {
  const isSaved = !state.draft || same(draft(), EMPTY) || (opened() && same(draft(), draftOf(opened())));
  isSaved ? update({ draft: next }) : undoably("Your unsaved words were set aside.", { draft: next });
  byId("scale-name").focus();
}

function remove({ name }) {
  const made = state.made.filter((scale) => scale.name !== name);
  const colour = state.colour === name ? "" : state.colour;
  undoably(`“${name}” was deleted.`, { made, colour, scales: state.scales.filter((other) => other !== name) });
}

function item(scale) {
  const ends = `${scale.low[0]} – ${scale.high[0]}, ${scale.low.length + scale.high.length} words`;
  const actions = [
    quietButton("Open", () => open(draftOf(scale)), { ariaLabel: `Open ${scale.name}` }),
    quietButton("Delete", () => remove(scale), { ariaLabel: `Delete ${scale.name}` }),
  ];
  const description = element("div", {}, element("strong", {}, scale.name), hint(ends, " ", ...actions));
  return element("li", {}, description, chooseButton(scale.name));
}

function showForm() {
  const now = draft();
  for (const [name, id] of Object.entries(FIELDS)) if (byId(id).value !== now[name]) byId(id).value = now[name];
  const isEdit = opened()?.name === now.name.trim();
  byId("maker-title").textContent = isEdit ? `Edit “${now.opened}”` : "Make a scale";
  byId("save-scale").textContent = isEdit ? "Save and check" : "Make and check";
  const isOld = Boolean(opened()) && !same(scaleOf(now), scaleOf(draftOf(opened())));
  byId("check-old").hidden = !isOld;
  byId("check").inert = isOld;
  byId("name-question").replaceChildren();
}

byId("make").oninput = () => {
  const typed = Object.entries(FIELDS).map(([name, id]) => [name, byId(id).value]);
  update({ draft: { ...draft(), ...Object.fromEntries(typed) } });
};
byId("make").onsubmit = (event) => {
  event.preventDefault();
  save();
};
byId("new-scale").onclick = () => open(EMPTY);

const showOpened = newest(byId("check"), alert, () => opened() && check(opened()), (found) => showCheck(found, edit));
let shown = null;
watch("scales", ["draft", "made"], () => {
  showForm();
  if (!same(shown, opened())) showOpened();
  shown = opened();
});
watch("scales", ["made", "scales"], () => {
  byId("made-card").hidden = !state.made.length;
  refill(byId("made"), state.made.map(item));
});
