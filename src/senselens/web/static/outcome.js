// The workspace's results: the one that is shown, with its charts, sentences and files.

import { ask, attempt, inTurn, newest, request } from "./api.js";
import { byId, count, element, fill, hint, quietButton } from "./dom.js";
import { FIGURES, fileButtons, showCommand } from "./downloads.js";
import { figureIn } from "./figures.js";
import { showListings } from "./listings.js";
import { orderOf } from "./order.js";
import { Points } from "./points.js";
import { same, state, update, watch } from "./state.js";
import { tableOf } from "./tables.js";
import { quote } from "./text.js";
import { replaceText } from "./texts.js";
import { undoably } from "./undo.js";

const TABLES = ["csv", "xlsx", "parquet"];
const DOWNLOADS = [
  ["Scored table", "scores", TABLES],
  ["Its record", "scores", ["csv.json"]],
  ["Differences", "contrast", TABLES],
  ["Each word", "words", TABLES],
  ["Coefficients", "regress", TABLES],
  ["Change", "senses", TABLES],
  ["Shares", "shares", TABLES],
  ["Inventory", "inventory", TABLES],
  ["Method", "method", ["txt"]],
  ["Report", "report", ["html"]],
];
const READINGS = { word: "Reading: the word itself.", framing: "Reading: what the texts say of the word." };
const alert = byId("result-error");

const shownRun = () => state.runs.find(({ id }) => id === state.run);
const pathOf = ({ id }) => `jobs/${encodeURIComponent(id)}`;

const points = new Points(byId("uses-chart"), inTurn(() => attempt(byId("picked"), alert, read)));
const figures = {
  uses: figureIn(byId("uses-chart"), (view) => points.find(view)),
  ...Object.fromEntries(["senses", "contrast", "trend", "regress"].map((name) => [name, figureIn(byId(`${name}-chart`))])),
};

async function load() {
  const run = shownRun();
  const gone = "The server no longer keeps this result; restore its settings and run it again.";
  const status = run && (await ask(pathOf(run)).catch((error) => Promise.reject(error.status === 404 ? new Error(gone) : error)));
  return run && { run, status };
}

async function show(answer) {
  byId("outcome").hidden = !answer;
  byId("result-facts").replaceChildren();
  if (!answer) return;
  const { run, status } = answer;
  const { charts, files, notices, caveat, command, method } = status;
  const buttons = (label, stem, endings) =>
    fileButtons(label, stem, endings, alert, (name) => request(`${pathOf(run)}/files/${name}`));
  const downloads = DOWNLOADS.filter(([, stem, endings]) => files.includes(`${stem}.${endings[0]}`));
  byId("downloads").replaceChildren(...downloads.map((row) => element("p", { className: "files" }, ...buttons(...row))));
  byId("result-facts").replaceChildren(...facts(status));
  byId("notices").replaceChildren(...[...notices, caveat].filter(Boolean).map((text) => element("li", {}, text)));
  byId("method").textContent = method;
  byId("method").parentElement.hidden = !method;
  byId("picked").replaceChildren(hint("Click a point to read its sentence."));
  showListings(status.tables, run);
  showCommand(byId("table-command"), command, run.order.scales, alert);
  points.forget();
  for (const name in figures) byId(`${name}-part`).hidden = !charts[name];
  for (const [name, spec] of Object.entries(charts)) {
    byId(`${name}-title`).textContent = spec.description;
    byId(`${name}-remark`).textContent = spec.title.subtitle?.join(" ") ?? "";
    byId(`${name}-files`).replaceChildren(...buttons("Save the figure", name, FIGURES));
    await figures[name](spec);
  }
  byId("result").scrollIntoView({ block: "nearest" });
}

/** The words that were never found come first, since they are the likeliest to be mistyped. */
function facts({ counts, total, reading, unit, tables }) {
  const words = Object.entries(counts).sort(([, a], [, b]) => Boolean(a) - Boolean(b));
  const chips = words.slice(0, 40).map(([word, uses]) =>
    element("li", { className: uses ? "" : "missing" }, `${word}: ${uses ? count(uses, "use") : "not found"}`),
  );
  const weighing = tables.regress ? `Errors are clustered by ${unit}.` : `Each ${unit} counts once.`;
  const summary = [`${count(total, "use")}.`, READINGS[reading], unit && weighing];
  return [hint(summary.filter(Boolean).join(" ")), element("ul", { id: "counts", className: "chips" }, ...chips)];
}

async function read() {
  const { row, group } = points.picked;
  const run = shownRun();
  const use = await ask(`${pathOf(run)}/uses/${row}`);
  const span = use.start < use.end ? [use.start, use.end] : null;
  const open = quietButton("Read it as a word", () => replaceText({ view: "word", text: use.text, span }));
  byId("picked").replaceChildren(quote(use, 600), hint(run.order.by ? `${run.order.by}: ${group} ·` : "", open));
}

function labelOf({ file, order, time }) {
  const what = order.study === "senses" ? "senses" : order.terms.slice(0, 3).join(", ");
  const when = new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return [file, what, order.by && `by ${order.by}`, order.trend && `over ${order.trend}`, when].filter(Boolean).join(" · ");
}

function showRuns() {
  const run = shownRun();
  byId("result").hidden = !state.runs.length;
  const options = state.runs.map((each) => [each.id, labelOf(each)]);
  fill(byId("runs"), [["", "Your results", { hidden: true }], ...options], state.run);
  const form = state.forms[state.table];
  const isOld = Boolean(run) && !(run.table === state.table && form?.scales && same(orderOf(form), run.order));
  byId("result-old").hidden = !isOld;
  byId("outcome").classList.toggle("old", isOld);
  byId("restore").hidden = !tableOf(run?.table);
  byId("remove-run").hidden = !run;
}

byId("runs").onchange = ({ target }) => update({ run: target.value });
byId("restore").onclick = () => {
  const { table, form } = shownRun();
  undoably("The form has this result’s settings again.", { table, forms: { ...state.forms, [table]: form } });
};
byId("remove-run").onclick = () => {
  const runs = state.runs.filter(({ id }) => id !== state.run);
  undoably("The result was removed.", { runs, run: runs[0]?.id ?? "" });
};

const showRun = newest(byId("outcome"), alert, load, show);
let shown = null;
watch("table", ["run", "runs", "table", "tables", "forms", "made"], () => {
  showRuns();
  if (shown !== shownRun()?.id) showRun();
  shown = shownRun()?.id;
});
