// Read a word in its text, and compare it with the pinned ones.

import { about, ask, newest, request } from "./api.js";
import { TOO_MANY, choose, isChosen, labelOf, offered } from "./chosen.js";
import { colourWords } from "./colours.js";
import { showDefinitions } from "./definitions.js";
import { byId, count, fill, hint } from "./dom.js";
import { FIGURES, fileButtons, showCommand } from "./downloads.js";
import { scaleFacts } from "./facts.js";
import { figureIn } from "./figures.js";
import { comparedUses, showPins } from "./pins.js";
import { resolved, state, update, watch } from "./state.js";
import { length } from "./text.js";
import { keptTexts } from "./texts.js";
import { Words } from "./words.js";

const MORE = " ";
const NO_SCALES = {
  word: ["No scale clearly applies to this use.", "No scale clearly applies to either use."],
  framing: ["The sentence says nothing clear of this word.", "The sentences do not clearly differ in what they say."],
};
const alert = byId("word-error");
const words = new Words(byId("words"), (span, step) => update({ span, texts: keptTexts() }, { step }));
const showScales = figureIn(byId("scales-chart"));
const showLayers = figureIn(byId("layers-chart"));

async function load() {
  const { text, span, scales, layer, open, reading } = state;
  if (length(text) > about.max_text) {
    throw new Error(`This text has ${count(length(text), "character")}; shorten it to ${count(about.max_text, "character")}.`);
  }
  if (scales.length > about.max_scales) throw new Error(TOO_MANY);
  const view = { uses: comparedUses(), scales: scales.map(resolved), layer, open, reading };
  return { view, scene: span && (await ask("view", view)) };
}

async function show(answer) {
  if (!answer) return showFailure();
  const { view, scene } = answer;
  if (!scene) return showNothing();
  const isPair = view.uses.length > 1;
  byId("word-empty").hidden = true;
  byId("reading").hidden = false;
  byId("scales-shown").hidden = !scene.scales.length;
  byId("no-scales").textContent = scene.scales.length ? "" : `${NO_SCALES[view.reading][+isPair]} Choose a scale to see it anyway.`;
  byId("layers").hidden = !scene.charts.layers;
  byId("layers-title").textContent = scene.charts.layers?.description ?? "";
  const title = view.scales.length ? "Chosen scales" : isPair ? "Where they differ most" : "Most telling scales";
  byId("scales-title").textContent = view.layer === null ? title : `Scales in layer ${view.layer}`;
  const isUsual = view.reading === "word" && view.layer === null;
  const proviso = hint(isUsual ? "" : "Reliability is measured for the word itself, in the usual layers.");
  byId("scale-facts").replaceChildren(...scene.scales.map(scaleFacts), proviso);
  showDefinitions(scene.explanations.at(-1), scene.doubts.at(-1));
  showPins(scene);
  showCommand(byId("word-command"), scene.command, view.scales, alert);
  const fetchFile = (name) => request(`view/${name}`, view);
  byId("scales-files").replaceChildren(...fileButtons("Save the figure", "scales", FIGURES, alert, fetchFile));
  byId("layers-files").replaceChildren(...fileButtons("Save this figure", "layers", FIGURES, alert, fetchFile));
  await Promise.all([showScales(withoutLegend(scene.charts.scales)), showLayers(scene.charts.layers)]);
}

/** The list of pins says which letter is which. */
function withoutLegend(spec) {
  const layer = JSON.parse(JSON.stringify(spec.layer), (key, value) => (key === "legend" ? null : value));
  return { ...spec, layer };
}

function showNothing() {
  byId("reading").hidden = true;
  const advice = state.text.trim() ? "Click a word above to read it." : "Type a sentence above.";
  Object.assign(byId("word-empty"), { hidden: false, textContent: advice });
  showPins();
}

/** No earlier answer stays beside the new word, but the controls do, since one may be the cause. */
function showFailure() {
  byId("reading").hidden = false;
  byId("word-empty").hidden = byId("scales-shown").hidden = byId("layers").hidden = true;
  for (const id of ["word-command", "no-scales"]) byId(id).replaceChildren();
  showDefinitions();
  showPins();
}

function showControls() {
  const { layer, reading } = state;
  const usual = `${about.layers.length > 1 ? "mean of " : ""}${about.layers.join(", ")}`;
  const middle = about.layers[about.layers.length >> 1];
  Object.assign(byId("layer"), { max: about.depth, value: layer ?? middle });
  byId("layer").classList.toggle("unset", layer === null);
  byId("layer-name").value = layer === null ? usual : layer || "0, the embeddings";
  byId("layer-reset").disabled = layer === null;
  byId("layer-row").hidden = reading !== "word" && layer === null;
  byId("open").checked = state.open;
  for (const button of byId("readings").children) button.ariaPressed = button.value === reading;
  const names = offered().filter((name) => !isChosen(name));
  const options = [["", "Choose a scale", { hidden: true }], ...names.map((name) => [name, labelOf(name)])];
  fill(byId("add-scale"), [...options, [MORE, "Find or make another…"]], "");
}

byId("readings").hidden = !about.has_framing;
for (const button of byId("readings").children) button.onclick = () => update({ reading: button.value, layer: null });
byId("layer").oninput = byId("layer").onclick = ({ target }) => update({ layer: target.valueAsNumber });
byId("layer-reset").onclick = () => {
  byId("layer").focus();
  update({ layer: null });
};
byId("open").onchange = ({ target }) => update({ open: target.checked });
byId("add-scale").onchange = ({ target }) => {
  const { value } = target;
  target.selectedIndex = 0;
  value === MORE ? update({ view: "scales" }) : choose(value);
};

watch("word", ["text", "span", "pins"], () => {
  const here = state.pins.filter((pin) => pin.text === state.text);
  const text = length(state.text) > about.max_text ? "" : state.text;
  words.show(text, state.span, here.map((pin) => [pin.start, pin.end]));
});
colourWords(words);
watch("word", ["scales", "made", "layer", "open", "reading"], showControls);
const entries = ["text", "span", "pins", "scales", "made", "layer", "open", "reading"];
watch("word", entries, newest(byId("reading"), alert, load, show));
