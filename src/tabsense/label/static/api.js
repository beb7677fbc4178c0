// Requests to the server, and the latest state that it has sent.

import { byId } from "./dom.js";

const UNREACHABLE = "The server has stopped. Your labels are saved: run the same command again to go on.";
const RETRY_MILLISECONDS = 2000;

export let state = null;
const listeners = [];
let changes = Promise.resolve();

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function onState(listener) {
  listeners.push(listener);
}

export function get(path, query = {}) {
  return send(`${path}?${new URLSearchParams(query)}`, {});
}

/** Changes are sent one at a time, so they arrive in the order in which they were made. */
export function post(path, body) {
  const sent = changes.then(() => send(path, { method: "POST", body: JSON.stringify(body) }));
  changes = sent.catch(() => {});
  return sent;
}

export const changesSent = () => changes;

async function send(path, options) {
  const headers = { "Content-Type": "application/json", ...(state && { "X-Tabsense-Session": state.session }) };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Refusal(UNREACHABLE, 0);
  });
  if (response.status === 410) location.reload();
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Refusal(answer.error, response.status);
  if (answer.state && answer.state.version > (state?.version ?? -1)) {
    state = answer.state;
    for (const listener of listeners) listener();
  }
  return answer;
}

/** Run one of the user's actions, and show why if the server refuses it. */
export async function attempt(action) {
  try {
    await action();
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn(error.message);
    return false;
  }
}

export function warn(message) {
  byId("alert-text").textContent = message;
  byId("alert").hidden = !message;
}

/** The server answers as soon as it has news. A hidden tab does not ask, as a browser has few connections. */
export async function followState() {
  for (;;) {
    if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    if (!(await attempt(() => get("state", { after: state.version })))) {
      await new Promise((wake) => setTimeout(wake, RETRY_MILLISECONDS));
    }
  }
}
