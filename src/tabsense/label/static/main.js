// Shows the screen that the address names, and keeps it up to date.

import { attempt, followState, get, onState, state, warn } from "./api.js";
import { byId, whole } from "./dom.js";
import * as finish from "./finish.js";
import * as label from "./label.js";
import * as past from "./past.js";
import * as setup from "./setup.js";

const screens = { setup, label, past, finish };
let current = null;

function navigate() {
  const [wanted, argument] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(screens, wanted) ? wanted : state.isStarted ? "label" : "setup";
  for (const other of Object.keys(screens)) byId(`${other}-screen`).hidden = other !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  warn("");
  scrollTo(0, 0);
  current = screens[name];
  update();
  attempt(() => current.enter(argument));
}

function update() {
  document.title = `${state.file} · tabsense`;
  byId("file-name").textContent = state.file;
  byId("tally").textContent = `${whole(state.nLabelled)} of ${whole(state.nRows)} labelled`;
  current.update();
}

byId("alert-close").addEventListener("click", () => warn(""));

if (await attempt(() => get("state"))) {
  onState(update);
  addEventListener("hashchange", navigate);
  navigate();
  followState();
}
