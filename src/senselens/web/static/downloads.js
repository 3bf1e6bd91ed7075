// Files to save, and the command that gives the same result.

import { about, attempt, request } from "./api.js";
import { element, quietButton } from "./dom.js";

export const FIGURES = ["svg", "png", "pdf"];

/** A label, and a button for each ending. `fetchFile` takes the file's name. */
export function fileButtons(label, stem, endings, alert, fetchFile) {
  const buttons = endings.map((ending) => {
    const shown = ending.split(".").at(-1).toUpperCase();
    return saveButton(shown, `${stem}.${ending}`, alert, fetchFile, `${label} as ${shown}`);
  });
  return [element("span", {}, label), ...buttons];
}

/** Scales that were made on this page reach the command through a file. */
export function showCommand(box, command, scales, alert) {
  const copy = quietButton("Copy", async () => {
    getSelection().selectAllChildren(box.firstChild);
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    copy.textContent = copied ? "Copied" : "Selected";
  });
  // A browser would break a line between an option's dashes.
  const parts = command.split(/( --[a-z-]+)/).map((part, at) => (at % 2 ? [" ", element("span", {}, part.trim())] : part));
  box.replaceChildren(element("pre", { title: "This command gives the same result" }, ...parts.flat()));
  const isMade = (scale) => typeof scale !== "string";
  if (scales.some(isMade)) {
    // The file takes the place of the server's own, so it must bring those of its scales along.
    const written = scales.filter((scale) => isMade(scale) || about.own_scales.includes(scale));
    const format = command.includes("scales.xlsx") ? "xlsx" : "csv";
    const fetchFile = () => request("scales/export", { scales: written, format });
    const name = `scales.${format}`;
    box.append(saveButton(name, name, alert, fetchFile, `Download ${name}`));
  }
  box.append(copy);
}

function saveButton(label, name, alert, fetchFile, ariaLabel) {
  const save = async () => {
    const href = URL.createObjectURL(await (await fetchFile(name)).blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const button = quietButton(label, () => attempt(button, alert, save), { ariaLabel });
  return button;
}
