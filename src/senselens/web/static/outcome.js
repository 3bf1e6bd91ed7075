// A scored table: its charts, the sentence behind each point, and its files.

import { ask, attempt, inTurn, request } from "./api.js";
import { byId, element, hint, quietButton } from "./dom.js";
import { FIGURES, fileButtons, showCommand } from "./downloads.js";
import { figureIn } from "./figures.js";
import { Points } from "./points.js";
import { state, update } from "./state.js";
import { quote } from "./text.js";

const TABLES = ["csv", "xlsx", "parquet"];
const alert = byId("job-error");
let jobPath;

const points = new Points(byId("uses-chart"), inTurn(() => attempt(byId("picked"), alert, read)));
const show = {
  uses: figureIn(byId("uses-chart"), (view) => points.find(view)),
  contrast: figureIn(byId("contrast-chart")),
};

export async function showOutcome({ charts, files, notices, caveat, command }, path) {
  jobPath = path;
  const buttons = (label, stem, endings) =>
    fileButtons(label, stem, endings, alert, (name) => request(`${path}/files/${name}`));
  const downloads = [
    ["Scored table", "scores", TABLES],
    ["Its record", "scores", ["csv.json"]],
    ["Differences", "contrast", TABLES],
    ["Report", "report", ["html"]],
  ].filter(([, stem, endings]) => files.includes(`${stem}.${endings[0]}`));
  byId("downloads").replaceChildren(
    ...downloads.map((row) => element("p", { className: "files" }, ...buttons(...row))),
  );
  const remarks = [...notices, caveat].filter(Boolean);
  byId("notices").replaceChildren(...remarks.map((text) => element("li", {}, text)));
  byId("picked").replaceChildren(hint("Click a point to read its sentence."));
  showCommand(byId("table-command"), command, state.order?.scales ?? [], alert);
  points.forget();
  byId("contrast").hidden = !charts.contrast;
  byId("outcome").hidden = false;
  for (const [name, spec] of Object.entries(charts)) {
    byId(`${name}-title`).textContent = spec.description;
    byId(`${name}-remark`).textContent = spec.title.subtitle?.join(" ") ?? "";
    byId(`${name}-files`).replaceChildren(...buttons("Save the figure", name, FIGURES));
    await show[name](spec);
  }
  byId("outcome").scrollIntoView({ block: "nearest" });
}

async function read() {
  const { row, group } = points.picked;
  const use = await ask(`${jobPath}/uses/${row}`);
  const span = use.start < use.end ? [use.start, use.end] : null;
  const open = quietButton("Read it as a word", () => update({ view: "word", text: use.text, span }));
  const facts = hint(state.order?.by ? `${state.order.by}: ${group} ·` : "", open);
  byId("picked").replaceChildren(quote(use, 600), facts);
}
