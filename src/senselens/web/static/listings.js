// A study's tables: its estimates, each word's own result, and the senses that can be edited.

import { byId, element, hint, signed, table } from "./dom.js";
import { state, update } from "./state.js";

const MOST_IN_SIGHT = 12;

/** As many decimals as a row's interval warrants, since a slope per year is small. */
function number(row, name) {
  const width = row.ci_high - row.ci_low || 1;
  return signed(row[name], Math.min(8, Math.max(2, 1 - Math.floor(Math.log10(width)))));
}

const interval = (row) => (row.ci_low === null ? "too few units" : `${number(row, "ci_low")} to ${number(row, "ci_high")}`);
const pValue = ({ p_adjusted: p }) => (p === null ? "" : p < 0.001 ? "< 0.001" : p.toFixed(3));
const TEST = { "95% interval": interval, "adjusted p": pValue };
const DIFFERENCE = {
  scale: (row) => row.scale,
  groups: (row) => `${row.group} − ${row.reference}`,
  difference: (row) => number(row, "difference"),
  ...TEST,
  units: (row) => `${row.n_group} and ${row.n_reference}`,
};
const LISTINGS = {
  contrast: ["Differences", DIFFERENCE],
  words: ["Each word alone", { word: (row) => row.term, ...DIFFERENCE }],
  regress: [
    "Coefficients",
    { scale: (row) => row.scale, predictor: (row) => row.predictor, estimate: (row) => number(row, "estimate"), ...TEST },
  ],
  senses: [
    "Did each word change?",
    {
      word: (row) => row.lemma,
      changed: (row) => (row.changed === null ? row.status : row.changed ? "yes" : "not clearly"),
      change: (row) => signed(row.change),
      "adjusted p": pValue,
      gained: (row) => row.gained,
      lost: (row) => row.lost,
      from: (row) => row.change_point,
    },
  ],
};

export function showListings(tables, run) {
  const sections = Object.entries(tables)
    .filter(([name]) => name in LISTINGS)
    .map(([name, listing]) => section(...LISTINGS[name], listing));
  if (tables.inventory) sections.push(inventory(tables.inventory, run));
  byId("listings").replaceChildren(...sections);
  byId("listings").hidden = !sections.length;
}

function section(title, columns, { rows, total }, ...more) {
  const cells = rows.map((row) => Object.values(columns).map((cell) => cell(row)));
  return element(
    "details",
    { open: rows.length <= MOST_IN_SIGHT || more.length > 0 },
    element("summary", {}, title),
    element("div", { className: "scroll", tabIndex: 0 }, table(Object.keys(columns), cells)),
    rows.length < total && hint(`The first ${rows.length} of ${total} rows; the download has all.`),
    ...more,
  );
}

function inventory(listing, run) {
  const fields = new Map();
  const field = (row) => {
    const properties = { value: row.sense, maxLength: 200, ariaLabel: `Sense of ${row.lemma}, ${row.cluster}` };
    return fields.set(row, element("input", properties)).get(row);
  };
  const columns = {
    word: (row) => row.lemma,
    sense: field,
    uses: (row) => row.n,
    "definition and a typical use": (row) => element("div", {}, row.definition, hint(row.example)),
  };
  const apply = () => {
    const named = ([{ lemma, cluster }, { value }]) => ({ lemma, cluster, sense: value.trim() || cluster });
    const form = { ...run.form, inventory: [...fields].map(named) };
    update({ table: run.table, forms: { ...state.forms, [run.table]: form } });
    byId("order").requestSubmit();
  };
  const advice = hint("Type a name to rename a sense. Rows that have the same name merge.");
  const button = element("button", { onclick: apply }, "Apply these senses");
  return section("Merge or rename senses", columns, listing, element("div", { className: "row" }, advice, button));
}
