// How well a made scale holds together, and the clicks that improve it.

import { choose, labelOf } from "./chosen.js";
import { byId, element, fill, hint, percent, quietButton, signed, table } from "./dom.js";
import { showCommand } from "./downloads.js";

// An edit draws the check anew, and the keyboard returns to the control that made it.
let edited;
byId("check").addEventListener("change", ({ target }) => (edited = target.ariaLabel));

/** `edit` takes a function from the scale to what it is to become. Without a check, all is cleared. */
export function showCheck(check, edit) {
  for (const id of ["check", "check-command"]) byId(id).replaceChildren();
  if (!check) return;
  const { scale, answer } = check;
  const { summary, evidence, duplicates, advice, command } = answer;
  const nearest = duplicates.map((row) => `${labelOf(row.other)} (${signed(row.correlation)})`);
  byId("check").replaceChildren(
    verdict(summary, scale),
    ...(summary.accuracy === null ? [] : [measures(summary)]),
    hint(nearest.length ? `Most like ${nearest.join(", ")}.` : ""),
    ...["low", "high"].flatMap((pole) => suggestions(pole, advice, edit)),
    words(evidence, advice, scale, edit),
  );
  showCommand(byId("check-command"), command, [scale], byId("check-error"));
  const controls = [...byId("check").querySelectorAll("select, input")];
  controls.find(({ ariaLabel }) => ariaLabel === edited)?.focus({ preventScroll: true });
  edited = undefined;
}

function verdict(summary, scale) {
  const button = element("button", { onclick: () => choose(scale.name) }, "Choose this scale");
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

function suggestions(pole, advice, edit) {
  const chips = advice
    .filter((row) => row.pole === pole && row.action === "add")
    .map(({ word, sense, definition }) => {
      const add = () => edit((scale) => ({ ...scale, [pole]: [...scale[pole], sense] }));
      return element("li", {}, quietButton(`+ ${word}`, add, { title: definition, ariaLabel: `Add ${word}: ${definition}` }));
    });
  const heading = element("h3", {}, `Words to add at the ${pole} pole`);
  return chips.length ? [element("div", {}, heading, element("ul", { className: "chips suggested" }, ...chips))] : [];
}

function words(evidence, advice, scale, edit) {
  const rows = evidence.map((row) => [
    row.word,
    row.pole,
    row.sense ? senseChoice(row, advice, edit) : exampleField(row, scale, edit),
    signed(row.margin),
  ]);
  const senses = table(["word", "pole", "sense taken", "margin"], rows);
  const remark = "A margin is how far toward its own pole a word lands when left out.";
  return element("div", {}, element("div", { className: "scroll" }, senses), hint(remark));
}

function senseChoice({ word, typed, pole, sense, senses }, advice, edit) {
  const better = advice.find((row) => row.action === "replace" && row.pole === pole && row.word === word);
  const onchange = ({ target }) =>
    edit((scale) => ({ ...scale, [pole]: scale[pole].map((each) => (each === typed ? target.value : each)) }));
  const select = element("select", { ariaLabel: `Sense of ${word}`, onchange });
  fill(select, senses.map(([name, definition]) => [name, `${definition.slice(0, 110)} (${name})`]), sense);
  return element("div", {}, select, better && hint(`This fits the pole better: ${better.definition} (${better.sense})`));
}

function exampleField({ word, examples: found }, scale, edit) {
  const others = (examples = []) => examples.filter(([own]) => own !== word);
  const onchange = ({ target }) => {
    const sentence = target.value.trim();
    edit((now) => ({ ...now, examples: [...others(now.examples), ...(sentence ? [[word, sentence]] : [])] }));
  };
  const value = new Map(scale.examples).get(word) ?? "";
  const field = element("input", { ariaLabel: `Example of ${word}`, placeholder: `A sentence with “${word}”`, value, onchange });
  const lack = value ? "The example lacks this word; put [brackets] around its form." : "Not in the dictionary; give an example.";
  return element("div", {}, field, hint(found ? "Read from your example." : lack));
}
