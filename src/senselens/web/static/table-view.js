// Start a run on a table and follow it. The last result stays until a new one is there.

import { ask, attempt, inTurn, pause, request } from "./api.js";
import { byId } from "./dom.js";
import { orderOf, validate } from "./order.js";
import "./outcome.js";
import { state, update, watch } from "./state.js";
import { described, tableOf } from "./tables.js";

const POLL_MS = 400;
const alert = byId("job-error");
const path = ({ id }) => `jobs/${encodeURIComponent(id)}`;

async function start() {
  const table = tableOf(state.table);
  if (!table) throw new Error("This result’s table was removed; choose its file again.");
  const form = state.forms[table.id];
  validate(form);
  const order = orderOf(form);
  const { id } = await ask("jobs", { ...order, table: (await described(table)).upload });
  update({ pending: { id, table: table.id, file: table.name, form, order, time: Date.now() } });
}

async function stop() {
  const run = state.pending;
  update({ pending: null });
  await request(path(run), null, "DELETE");
}

/** Ask after the run until it ends or is stopped. Only its own failure ends the asking. */
async function follow() {
  const run = state.pending;
  const isFollowed = () => run && run.id === state.pending?.id;
  showProgress(run && {});
  while (isFollowed()) {
    const status = await ask(path(run)).catch((error) => (error.status === 404 ? { error: error.message } : {}));
    if (!isFollowed()) break;
    if (status.error) {
      alert.textContent = status.error;
      await stop(); // so that it takes no result's place on the server
    } else if (status.state === "done") {
      update({ pending: null, run: run.id, runs: [run, ...state.runs.filter(({ id }) => id !== run.id)] });
    } else {
      if (status.state) showProgress(status);
      await pause(POLL_MS);
    }
  }
  showProgress();
}

function showProgress(status) {
  if (!status && byId("stop").matches(":focus")) byId("run").focus();
  byId("progress").hidden = byId("stop").hidden = !status;
  byId("run").ariaDisabled = Boolean(status);
  if (!status) return;
  const [bar, label] = byId("progress").children;
  const { done, total, stage } = status;
  done ? Object.assign(bar, { max: total, value: done }) : bar.removeAttribute("value");
  const before = status.state === "waiting" ? "Waiting for another table" : "Preparing";
  label.textContent = done ? `${stage || "Reading"}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : before;
}

byId("stop").onclick = () => attempt(byId("stop"), alert, stop);
byId("order").onsubmit = (event) => {
  event.preventDefault();
  if (!state.pending && byId("run").ariaBusy !== "true") attempt(byId("run"), alert, start);
};

watch("table", ["pending"], inTurn(follow));
