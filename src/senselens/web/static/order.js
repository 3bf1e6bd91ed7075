// The form that says what to read in a table. Each table keeps its own, as the user left it.

import { about } from "./api.js";
import { TOO_MANY, labelOf, nameOf, offered } from "./chosen.js";
import { byId, count, element, fill, quietButton, refill, table as tableOf } from "./dom.js";
import { resolved, state, update, watch } from "./state.js";
import { listed } from "./text.js";

const FIELDS = ["study", "text_column", "reads", "terms", "by", "reference", "unit", "reading", "trend"];
const control = (name) => byId("order").elements[name];
let shown = {};
let known = { chosen: state.scales, made: state.made.map(nameOf) };

export function showChoices(description, id) {
  shown = { description, id };
  byId("preview").replaceChildren(tableOf(description.columns.map(({ name }) => name), description.preview));
  followScales();
  showForm();
}

function form() {
  const { description, id } = shown;
  return {
    ...Object.fromEntries(FIELDS.map((name) => [name, ""])),
    study: "scales",
    text_column: description.text_column ?? "",
    reads: description.has_targets ? "own" : "terms",
    scales: state.scales.length ? state.scales : about.scales.slice(0, 2),
    covariates: [],
    inventory: [],
    ...state.forms[id],
  };
}

function changeForm(changes) {
  update({ forms: { ...state.forms, [shown.id]: { ...form(), ...changes } } });
}

/** What the server is asked, without the choices that the form's others make void. */
export function orderOf(form) {
  const isSenses = form.study === "senses";
  const order = {
    study: form.study,
    scales: form.scales.map(resolved),
    text_column: form.text_column,
    terms: form.reads === "terms" ? listed(form.terms) : [],
    whole_text: form.reads === "whole",
    by: form.by || null,
    reference: (form.by && form.reference) || null,
  };
  const others = form.covariates.filter((name) => ![form.by, form.trend, form.text_column].includes(name));
  const own = isSenses
    ? { inventory: form.inventory }
    : { reading: (!order.whole_text && form.reading) || null, trend: form.trend || null, covariates: others };
  return { ...order, ...own, unit: ((order.by || own.trend || own.covariates?.length) && form.unit) || null };
}

export function validate(form) {
  const { scales, terms, text_column, study, by, whole_text, trend } = orderOf(form);
  if (!text_column) throw new Error("No column seems to hold texts; choose one under “Texts”, or another file.");
  if (!scales.length) throw new Error("No scale is ticked; tick one or more.");
  if (scales.length > about.max_scales) throw new Error(TOO_MANY);
  if (form.reads === "terms" && !terms.length) throw new Error("There is no word to read; type one.");
  if (terms.length > about.max_terms) throw new Error(`Read up to ${count(about.max_terms, "word")} at once.`);
  if (terms.some((term) => term.length > about.max_name)) throw new Error("Put commas between the words to read.");
  if (study === "senses" && whole_text) throw new Error("A whole text has no senses; choose words under “What to read”.");
  if (study === "senses" && !by) throw new Error("Choose the periods or groups under “Group by”.");
  if (trend && trend === by) throw new Error(`${by} is both the groups and the trend; choose it for one.`);
}

function showForm() {
  const now = form();
  const order = orderOf(now);
  const isSenses = now.study === "senses";
  const { columns } = shown.description;
  const others = columns.filter(({ name }) => name !== now.text_column);
  const options = (some) => some.map(({ name }) => [name, name]);
  const isTime = ({ kind, values }) => kind !== "text" && values > 1;
  const groupings = others
    .filter((column) => column.groups.length || (isSenses && isTime(column)))
    .map(({ name, values }) => [name, values > 1 ? name : `${name} (one value only)`, { disabled: values < 2 }]);
  const groups = columns.find(({ name }) => name === now.by)?.groups ?? [];
  const choices = {
    text_column: [["", "No column of texts found", { hidden: true }], ...options(columns.filter(({ kind }) => kind === "text"))],
    by: [["", "No groups"], ...groupings],
    reference: [["", "The first large group"], ...groups.map((group) => [group, group])],
    unit: [["", "Found in the table"], ["text", "Text"], ...options(others)],
    trend: [["", "No trend"], ...options(others.filter(isTime))],
  };
  for (const name of FIELDS) {
    if (name in choices) fill(control(name), choices[name], now[name]);
    else if (control(name).value !== now[name]) control(name).value = now[name];
  }
  control("terms").hidden = now.reads !== "terms";
  control("reference").disabled = !now.by;
  control("unit").disabled = !(order.by || order.trend || order.covariates?.length);
  control("reading").disabled = order.whole_text || !about.has_framing;
  control("trend").disabled = choices.trend.length < 2;
  const held = others.filter((column) => column.values > 1 && (column.groups.length || isTime(column)));
  const covariates = held.map(({ name }) => name).filter((name) => ![now.by, now.trend].includes(name));
  refill(byId("covariates"), covariates.map((name) => box("covariates", name, name, now)));
  for (const name of ["reading", "trend"]) control(name).parentElement.hidden = isSenses;
  byId("covariates").parentElement.hidden = isSenses || !covariates.length;
  const boxes = [...new Set([...offered(), ...now.scales])].map((name) => box("scales", name, labelOf(name), now));
  refill(byId("table-scales"), [...boxes, quietButton("Find or make another…", () => update({ view: "scales" }))]);
  byId("run").textContent = isSenses ? "Find the senses" : "Score the table";
}

function box(list, name, label, now) {
  const onchange = ({ target }) =>
    changeForm({ [list]: target.checked ? [...now[list], name] : now[list].filter((other) => other !== name) });
  return element("label", { title: name }, element("input", { type: "checkbox", checked: now[list].includes(name), onchange }), label);
}

for (const name of FIELDS) {
  control(name).oninput = ({ target }) => changeForm({ [name]: target.value, ...(name === "by" && { reference: "" }) });
}

/** A scale that was chosen elsewhere meanwhile is ticked here, and one that was deleted is unticked. */
function followScales() {
  const { chosen, made } = known;
  known = { chosen: state.scales, made: state.made.map(nameOf) };
  const kept = form().scales.filter((name) => !made.includes(name) || known.made.includes(name));
  changeForm({ scales: [...new Set([...kept, ...state.scales.filter((name) => !chosen.includes(name))])] });
}

watch("table", ["scales", "made"], () => shown.id && followScales());
watch("table", ["forms", "scales", "made"], () => shown.id && showForm());
