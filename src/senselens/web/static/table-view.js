// Upload a table, say what to read in it, and follow the run.

import { about, ask, attempt, inTurn, pause, request } from "./api.js";
import { byId } from "./dom.js";
import { readOrder, showChoices } from "./order.js";
import { showOutcome } from "./outcome.js";
import { state, update, watch } from "./state.js";

const POLL_MS = 400;
const MEGABYTES = about.max_upload_bytes >> 20;
const drop = byId("drop");
const path = (kind, id) => `${kind}/${encodeURIComponent(id)}`;

function upload(file) {
  return attempt(drop, byId("table-error"), async () => {
    if (file.size > about.max_upload_bytes) {
      throw new Error(`${file.name} is over ${MEGABYTES} MB; use the command senselens score.`);
    }
    const { id } = await ask(`tables?${new URLSearchParams({ name: file.name })}`, file);
    await stop();
    if (state.table) await request(path("tables", state.table), null, "DELETE");
    update({ table: id, order: null });
  });
}

async function stop() {
  const { job } = state;
  update({ job: "" });
  if (job) await request(path("jobs", job), null, "DELETE");
}

async function describe() {
  showTable();
  if (!state.table) return;
  await attempt(drop, byId("table-error"), async () => {
    showTable(await ask(path("tables", state.table)));
  });
}

function showTable(table) {
  drop.classList.toggle("filled", Boolean(table));
  byId("choose-file").classList.toggle("primary", !table);
  byId("sample").hidden = Boolean(table);
  byId("order").hidden = !table;
  byId("table-name").textContent = table?.name ?? "Drop a table of texts here";
  byId("table-hint").textContent = table
    ? [`${table.rows.toLocaleString("en")} rows.`, ...table.notices].join(" ")
    : `CSV, TSV, Excel, JSON Lines, Parquet or one text a line, up to ${MEGABYTES} MB.`;
  if (table) showChoices(table);
}

/** Ask after the job until it ends, or until the page has moved on to another. */
async function follow() {
  const { job } = state;
  byId("outcome").hidden = true;
  byId("job-error").textContent = "";
  try {
    while (job && job === state.job) {
      const status = await ask(path("jobs", job));
      if (job !== state.job) break;
      if (status.error) throw new Error(status.error);
      if (status.state === "done") return await showOutcome(status, path("jobs", job));
      showProgress(status);
      await pause(POLL_MS);
    }
  } catch (error) {
    if (job === state.job) byId("job-error").textContent = error.message;
  } finally {
    showProgress();
  }
}

function showProgress(status) {
  if (!status && byId("stop").matches(":focus")) byId("run").focus();
  byId("progress").hidden = byId("stop").hidden = !status;
  byId("run").textContent = status ? "Start again" : "Score the table";
  if (!status) return;
  const [bar, label] = byId("progress").children;
  const { done, total } = status;
  done ? Object.assign(bar, { max: total, value: done }) : bar.removeAttribute("value");
  const before = status.state === "waiting" ? "Waiting for another table" : "Preparing the scales";
  const counted = `${done.toLocaleString("en")} of ${total.toLocaleString("en")} uses`;
  label.textContent = done ? counted : before;
}

byId("choose-file").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  if (target.files.length) await upload(target.files[0]);
  target.value = "";
};
byId("sample").onclick = async () => {
  upload(new File([await (await fetch("sample.csv")).blob()], "sample.csv"));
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
byId("stop").onclick = () => attempt(byId("stop"), byId("job-error"), stop);
byId("order").onsubmit = (event) => {
  event.preventDefault();
  attempt(byId("run"), byId("job-error"), async () => {
    const order = readOrder();
    await stop();
    const { id } = await ask("jobs", { ...order, table: state.table });
    update({ order, job: id });
  });
};

watch("table", ["table"], inTurn(describe));
watch("table", ["job"], inTurn(follow));
