// The workspace's tables: upload one, switch between them, and choose a sheet.

import { about, ask, attempt, newest } from "./api.js";
import { byId, count, fill } from "./dom.js";
import { dropFiles, keepFile, keptFile } from "./files.js";
import { showChoices } from "./order.js";
import { state, update, watch } from "./state.js";
import { undoably } from "./undo.js";

const MEGABYTES = about.max_upload_bytes >> 20;
const drop = byId("drop");
const alert = byId("table-error");

export const tableOf = (id) => state.tables.find((table) => table.id === id);
const labelOf = ({ name, sheet }) => name + (sheet ? ` (${sheet})` : "");

async function send({ name, sheet }, content) {
  const query = new URLSearchParams({ name: name.slice(-about.max_name), ...(sheet && { sheet }) });
  return (await ask(`tables?${query}`, new Blob([content]))).id;
}

/** Each sheet is a table of its own, with its own form and results. */
async function add(table, content, form) {
  const id = await send(table, content);
  update({ tables: [...state.tables, { ...table, id, upload: id }], table: id, forms: { ...state.forms, [id]: form } });
  await keepFile(id, content);
}

function upload(file, form) {
  return attempt(drop, alert, async () => {
    if (file.size > about.max_upload_bytes) {
      throw new Error(`${file.name} is over ${MEGABYTES} MB; use the command senselens score.`);
    }
    await add({ name: file.name }, await file.arrayBuffer(), form);
  });
}

async function contentOf(table) {
  const content = await keptFile(table.id);
  if (!content) throw new Error(`${table.name} is no longer kept; choose the file again.`);
  return content;
}

/** The server's description of a table, with its `upload` there. One that it forgot is sent again. */
export async function described(table) {
  const describe = async (upload) => ({ ...(await ask(`tables/${encodeURIComponent(upload)}`)), upload });
  try {
    return await describe(table.upload);
  } catch (error) {
    if (error.status !== 404) throw error;
    const upload = await send(table, await contentOf(table));
    update({ tables: state.tables.map((each) => (each.id === table.id ? { ...each, upload } : each)) });
    return describe(upload);
  }
}

function show(description) {
  const table = description && tableOf(state.table);
  drop.classList.toggle("filled", Boolean(table));
  byId("choose-file").classList.toggle("primary", !table);
  byId("sample").hidden = Boolean(table);
  byId("order").hidden = !table;
  byId("table-name").textContent = table ? labelOf(table) : "Drop a table of texts here";
  byId("table-hint").textContent = table
    ? [`${count(description.rows, "row")}.`, ...description.notices].join(" ")
    : `CSV, TSV, Excel, JSON Lines, Parquet or one text a line, up to ${MEGABYTES} MB.`;
  if (!table) return;
  byId("sheet").parentElement.hidden = description.sheets.length < 2;
  const sheets = description.sheets.map((name) => [name, name]);
  fill(byId("sheet"), [["", "The likeliest", { hidden: true }], ...sheets], table.sheet ?? "");
  showChoices(description, table.id);
}

byId("choose-file").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  if (target.files.length) await upload(target.files[0]);
  target.value = "";
};
byId("sample").onclick = async () => {
  upload(new File([await (await fetch("sample.csv")).blob()], "sample.csv"), { by: "source" });
};
byId("source").ondragover = (event) => {
  event.preventDefault();
  drop.classList.add("over");
};
byId("source").ondragleave = () => drop.classList.remove("over");
byId("source").ondrop = (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  if (event.dataTransfer.files.length) upload(event.dataTransfer.files[0]);
};
byId("sheet").onchange = ({ target }) => {
  const table = tableOf(state.table);
  attempt(drop, alert, async () => add({ name: table.name, sheet: target.value }, await contentOf(table)));
};
byId("tables").onchange = ({ target }) => update({ table: target.value });
byId("remove-table").onclick = () => {
  const tables = state.tables.filter(({ id }) => id !== state.table);
  undoably(`${tableOf(state.table).name} was removed.`, { tables, table: tables.at(-1)?.id ?? "" });
};

dropFiles(tableOf);
watch("table", ["table", "tables"], () => {
  const options = state.tables.map((table) => [table.id, labelOf(table)]);
  fill(byId("tables"), [["", "Your tables", { hidden: true }], ...options], state.table);
  byId("tables").hidden = !state.tables.some(({ id }) => id !== state.table);
  byId("remove-table").hidden = !tableOf(state.table);
});
watch("table", ["table"], newest(drop, alert, () => tableOf(state.table) && described(tableOf(state.table)), show));
