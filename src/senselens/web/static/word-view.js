// Read a word in its text, and compare it with the pinned ones.

import { about, ask, newest, request } from "./api.js";
import { choose, isChosen, labelOf } from "./chosen.js";
import { showDefinitions } from "./definitions.js";
import { afterPause, byId, element } from "./dom.js";
import { FIGURES, fileButtons, showCommand } from "./downloads.js";
import { EXAMPLES } from "./examples.js";
import { figureIn } from "./figures.js";
import { comparedUses, showPins } from "./pins.js";
import { state, update, watch } from "./state.js";
import { segments, slice, unmark } from "./text.js";
import { Words } from "./words.js";

const MORE = "";
const alert = byId("word-error");
const words = new Words(byId("words"), (span) => update({ span }));
const showScales = figureIn(byId("scales-chart"));
const showLayers = figureIn(byId("layers-chart"));

async function load() {
  const { span, scales, layer, open } = state;
  const view = { uses: comparedUses(), scales, layer, open };
  return { view, scene: span && (await ask("view", view)) };
}

async function show(answer) {
  if (!answer) return showFailure();
  const { view, scene } = answer;
  if (!scene) return showNothing();
  byId("word-empty").hidden = true;
  byId("reading").hidden = byId("scales-chart").hidden = false;
  byId("layers").hidden = !scene.charts.layers;
  byId("layers-title").textContent = scene.charts.layers?.description ?? "";
  const chosen = view.uses.length > 1 ? "Where they differ most" : "Most telling scales";
  byId("scales-title").textContent = view.scales.length ? "Chosen scales" : chosen;
  showDefinitions(scene.explanations.at(-1));
  showPins(scene);
  showCommand(byId("word-command"), scene.command, view.scales, alert);
  const fetchFile = (name) => request(`view/${name}`, view);
  byId("scales-files").replaceChildren(
    ...fileButtons("Save the figure", "scales", FIGURES, alert, fetchFile),
  );
  byId("layers-files").replaceChildren(
    ...fileButtons("Save this figure", "layers", FIGURES, alert, fetchFile),
  );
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
  byId("word-empty").hidden = byId("scales-chart").hidden = byId("layers").hidden = true;
  for (const id of ["word-command", "scales-files"]) byId(id).replaceChildren();
  showDefinitions();
  showPins();
}

/** The target stays on its word for as long as the text has it. */
function typed() {
  const { text, span } = unmark(byId("text").value);
  if (span || !state.span) return update({ text, span });
  const [start] = state.span;
  const target = slice(state.text, ...state.span);
  const [same] = segments(text)
    .filter((part) => part.text === target)
    .sort((a, b) => Math.abs(a.start - start) - Math.abs(b.start - start));
  update({ text, span: same ? [same.start, same.end] : null });
}

function showControls() {
  const { layer } = state;
  const usual = `${about.layers.length > 1 ? "mean of " : ""}${about.layers.join(", ")}`;
  const middle = about.layers[about.layers.length >> 1];
  Object.assign(byId("layer"), { max: about.depth, value: layer ?? middle });
  byId("layer").classList.toggle("unset", layer === null);
  byId("layer-name").value = layer === null ? usual : layer || "0, the embeddings";
  byId("layer-reset").disabled = layer === null;
  byId("open").checked = state.open;
  const option = (value, label) => element("option", { value }, label);
  byId("add-scale").replaceChildren(
    element("option", { hidden: true }, "Choose a scale"),
    ...about.scales.filter((name) => !isChosen(name)).map((name) => option(name, labelOf(name))),
    option(MORE, "Find or make another…"),
  );
}

byId("text").oninput = afterPause(typed);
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
byId("example").onclick = () => {
  const at = EXAMPLES.findIndex((example) => example.text === state.text);
  update(EXAMPLES[(at + 1) % EXAMPLES.length]);
};

watch("word", ["text", "span", "pins"], () => {
  if (unmark(byId("text").value).text !== state.text) byId("text").value = state.text;
  const here = state.pins.filter((pin) => pin.text === state.text);
  words.show(state.text, state.span, here.map((pin) => [pin.start, pin.end]));
});
watch("word", ["scales", "layer", "open"], showControls);
watch("word", ["text", "span", "pins", "scales", "layer", "open"], newest(byId("reading"), alert, load, show));
