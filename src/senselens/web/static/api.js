// Calls to the server.

const PATIENCE_MS = 1000;
const TRIES = 3;
const GATEWAY_ERRORS = [502, 503, 504];

let returned;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A GET, or with a body a POST. A refusal throws the server's sentence. */
export async function request(path, body, method = body ? "POST" : "GET") {
  const isJson = body && !(body instanceof Blob);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await persistently(`api/${path}`, options);
  if (response.ok) return response;
  if (response.status === 413) throw new Error("That is more than the server takes; send less.");
  const problem = await response.json().catch(() => ({}));
  const message = problem.detail ?? "The server failed; its terminal says why.";
  throw Object.assign(new Error(message), { status: response.status });
}

async function reach(url, options) {
  const response = await fetch(url, options).catch(() => null);
  return GATEWAY_ERRORS.includes(response?.status) ? null : response;
}

/** A request that gets no answer waits for the server's return, and is then sent again. */
async function persistently(url, options) {
  for (let tried = 0; tried < TRIES; tried++) {
    const response = await reach(url, options);
    if (response) return response;
    await (returned ??= serverReturn());
  }
  throw new Error("The server broke off this request; its terminal may say why.");
}

async function serverReturn() {
  const banner = document.getElementById("offline");
  while (!(await reach("api/about"))) {
    banner.hidden = false;
    await pause(PATIENCE_MS);
  }
  banner.hidden = true;
  returned = undefined;
}

export const ask = async (path, body) => (await request(path, body)).json();

/** Run `work` with `busy` dimmed, and put what goes wrong in `alert`. */
export async function attempt(busy, alert, work) {
  busy.ariaBusy = "true";
  try {
    await work();
    alert.textContent = "";
  } catch (error) {
    alert.textContent = error.message;
  } finally {
    busy.ariaBusy = "false";
  }
}

/** `work`, one run at a time. Any number of calls during a run make one more run. */
export function inTurn(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

/**
 * Like `attempt` for `load` and then `show`, but only the newest call shows, with no answer if it
 * failed. Calls take turns, except that a slow one does not hold up the next.
 */
export function newest(busy, alert, load, show) {
  let calls = 0;
  const run = async (call) => {
    busy.ariaBusy = "true";
    const [{ value, reason }] = await Promise.allSettled([Promise.resolve().then(load)]);
    if (call < calls) return;
    await attempt(busy, alert, async () => {
      await show(value);
      if (reason) throw reason;
    });
  };
  return inTurn(() => Promise.race([run(++calls), pause(PATIENCE_MS)]));
}

/** The model that is served, and the limits. */
export const about = await ask("about");
