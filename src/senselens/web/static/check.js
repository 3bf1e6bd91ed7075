// Make a scale from a few words, and show how well it holds together.

import { ask, attempt, inTurn } from "./api.js";
import { choose, labelOf } from "./chosen.js";
import { byId, element, hint, percent, table } from "./dom.js";
import { showCommand } from "./downloads.js";
import { state, update, watch } from "./state.js";
import { listed } from "./text.js";

const alert = byId("check-error");
const signed = (value) => value?.toFixed(2).replace("-", "−") ?? "";

async function check() {
  const scale = state.made;
  for (const id of ["check", "check-command"]) byId(id).replaceChildren();
  if (!scale) return;
  byId("scale-name").value = scale.name;
  for (const pole of ["low", "high"]) byId(pole).value = scale[pole].join(", ");
  await attempt(byId("make"), alert, async () => {
    const { summary, evidence, duplicates, command } = await ask("scales/check", { scale });
    const nearest = duplicates.map((row) => `${labelOf(row.other)} (${signed(row.correlation)})`);
    byId("check").replaceChildren(
      verdict(summary, scale),
      ...(summary.accuracy === null ? [] : [measures(summary)]),
      hint(nearest.length ? `Most like ${nearest.join(", ")}.` : ""),
      words(evidence),
    );
    showCommand(byId("check-command"), command, [scale], alert);
  });
}

function verdict(summary, scale) {
  const button = element("button", { onclick: () => choose(scale) }, "Choose this scale");
  return element("div", { className: "note row" }, element("p", {}, summary.verdict), button);
}

function measures({ accuracy, accuracy_low, accuracy_high, split_half }) {
  const interval = `${percent(accuracy_low)} to ${percent(accuracy_high)}`;
  const measure = (value, meaning) => hint(element("strong", {}, value), meaning);
  return element(
    "div",
    { className: "figures" },
    measure(percent(accuracy), `of words left out find their pole (95% interval: ${interval})`),
    measure(signed(split_half), "correlation between scales made from two halves of the words"),
  );
}

function words(evidence) {
  const rows = evidence.map(({ word, pole, sense, definition, margin }) => [
    word,
    pole,
    hint(definition, " ", element("code", {}, sense)),
    signed(margin),
  ]);
  const senses = table(["word", "pole", "sense taken", "margin"], rows);
  const remark = "A margin is how far toward its own pole a word lands when left out.";
  return element("div", {}, element("div", { className: "scroll" }, senses), hint(remark));
}

const checkInTurn = inTurn(check);

byId("make").onsubmit = (event) => {
  event.preventDefault();
  const [low, high] = ["low", "high"].map((pole) => listed(byId(pole).value));
  const made = { name: byId("scale-name").value.trim(), low, high };
  JSON.stringify(made) === JSON.stringify(state.made) ? checkInTurn() : update({ made });
};

watch("scales", ["made"], checkInTurn);
