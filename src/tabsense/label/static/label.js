// One row at a time, and the keys that answer it. `#label/7` opens row 7 to change its label.

import { attempt, changesSent, get, post, state, warn } from "./api.js";
import { byId, h, onSubmit, percent, rounded, show, showIfNew, whole } from "./dom.js";
import * as panel from "./panel.js";

const CLASS_KEYS = "1234567890abcdefghijklmopqrtvwxyz"; // s, u and n have other jobs
const SCROLLS = { arrowdown: 0.7, arrowup: -0.7 }; // of the visible part of a long row
const LONG_CHARACTERS = 50;
const MANY_CELLS = 16;
const MANY_CLASSES = 6;

let row = null;
let isChanging = false;
let isBusy = false;

export async function enter(number) {
  isChanging = number !== undefined;
  row = null;
  await changesSent();
  if (!state.isStarted) attempt(() => post("setup", { isStarted: true }));
  show(byId("feedback"));
  present((await get("row", isChanging ? { position: number - 1 } : {})).row);
}

export function update() {
  const names = state.classes.map(({ name }) => name);
  const keys = classKeys();
  byId("question").textContent = state.task || `What is this row’s ${state.target}?`;
  byId("amount-form").hidden = !state.isRegression;
  byId("class-buttons").hidden = byId("other").hidden = state.isRegression;
  byId("class-buttons").classList.toggle("many", names.length > MANY_CLASSES);
  byId("other-text").textContent = names.length > MANY_CLASSES ? "Find or add a class" : "New class";
  byId("skip-text").textContent = row?.label ? "Clear the label" : "Skip";
  byId("undo").disabled = !state.lastDecision;
  byId("undo").hidden = isChanging;
  byId("back").hidden = !isChanging;
  showIfNew(byId("known-classes"), names, () => names.map((value) => h("option", { value })));
  showIfNew(byId("class-buttons"), [names, row?.label], () =>
    names.map((name, index) =>
      h("button", {
        "data-key": name,
        "aria-keyshortcuts": keys[index],
        "aria-pressed": row?.label ? String(name === row.label) : null,
        onclick: () => answer(name),
      }, keys[index] && h("kbd", { "aria-hidden": "true" }, keys[index].toUpperCase()), name)));
  panel.update();
}

/** Classes that are digits get their own keys, or 1 might answer "0". */
function classKeys() {
  const digits = state.classes.map(({ name }) => /^\d$/.test(name) && name);
  const free = [...CLASS_KEYS].filter((key) => !digits.includes(key));
  return digits.map((digit) => digit || free.shift());
}

function present(next) {
  row = next;
  byId("row-card").hidden = !row;
  byId("no-row").hidden = Boolean(row);
  update();
  if (!row) return;
  const isLong = ({ text, kind }) => kind === "text" || text.length > LONG_CHARACTERS;
  const cells = [...row.cells.filter(isLong), ...row.cells.filter((cell) => !isLong(cell))];
  byId("row-number").textContent = `Row ${whole(row.position + 1)}`;
  byId("cells").classList.toggle("dense", cells.length > MANY_CELLS);
  show(byId("cells"), cells.map((cell) =>
    h("div", { class: `${isLong(cell) ? "long" : ""} ${cell.kind && cell.text ? "" : "faded"}` },
      h("dt", {}, cell.name), h("dd", {}, cell.text || "—"))));
  if (overflows()) byId("row-card").classList.add("tall");
  byId("scroll-hint").hidden = !overflows();
  byId("cells").scrollTop = 0;
  byId("amount").value = state.isRegression ? (row.label ?? "") : "";
  askForClass(!state.isRegression && !state.classes.length);
  if (!state.isRegression) return;
  byId("amount").focus({ preventScroll: true });
  byId("amount").select();
}

const overflows = () => byId("cells").scrollHeight > byId("cells").clientHeight;

function askForClass(isAsked) {
  const hadFocus = byId("new-class-form").contains(document.activeElement);
  byId("new-class-form").hidden = !isAsked;
  byId("new-class").value = "";
  if (isAsked) byId("new-class").focus();
  else if (hadFocus || document.activeElement.closest("[hidden]")) byId("question").focus({ preventScroll: true });
}

/** A key pressed while a row is being saved would answer one that has not been seen. */
async function exclusively(action) {
  if (isBusy) return;
  isBusy = true;
  warn("");
  await attempt(action).finally(() => (isBusy = false));
}

const answer = (label) => row && exclusively(() => save(label));

async function save(label) {
  const { position, label: seen } = row;
  const saved = await post("label", { row: position, label, seen }).catch(async (error) => {
    if (error.status === 409) present((await get("row", isChanging ? { position } : {})).row);
    throw error;
  });
  if (isChanging) return leave();
  present(saved.row);
  show(byId("feedback"), "Last row: ", label === null ? "skipped." : confirmation(label, saved.guess));
}

function confirmation(label, guess) {
  const saved = ["saved as ", h("b", {}, label), ". "];
  if (!guess) return saved;
  if (state.isRegression) return [saved, `The model had guessed ${rounded(guess.amount)}.`];
  const verdict = guess.label === label ? "The model agreed" : `The model had guessed ${guess.label}`;
  return [saved, `${verdict} (${percent(guess.chance)}).`];
}

function answerByName() {
  const name = byId("new-class").value.trim();
  if (!name || !row) return;
  exclusively(async () => save((await post("setup", { addClass: name })).addedClass));
}

function undo() {
  if (!state.lastDecision || isChanging) return;
  exclusively(async () => {
    present((await post("undo", { decision: state.lastDecision })).row);
    show(byId("feedback"), "Undone. Here is that row again.");
  });
}

function leave() {
  location.hash = "past";
}

/** Letters in a half-typed amount, as in "5 usd", must not undo or skip. */
function isTypingIn(target) {
  const { value, selectionStart, selectionEnd } = byId("amount");
  return target === byId("new-class") || (target === byId("amount") && selectionEnd - selectionStart < value.length);
}

function actionFor(key, isTyping) {
  if (key === "escape") return !byId("new-class-form").hidden ? () => askForClass(false) : isChanging && leave;
  if (isTyping) return null;
  if (key in SCROLLS && overflows()) return () => byId("cells").scrollBy(0, SCROLLS[key] * byId("cells").clientHeight);
  if (key === "s") return () => answer(null);
  if (key === "u") return undo;
  if (state.isRegression) return null;
  const chosen = state.classes[classKeys().indexOf(key)];
  return key === "n" ? () => askForClass(true) : chosen && (() => answer(chosen.name));
}

document.addEventListener("keydown", (event) => {
  if (byId("label-screen").hidden || document.querySelector("dialog[open]")) return;
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = actionFor(event.key.toLowerCase(), isTypingIn(event.target));
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

byId("skip").addEventListener("click", () => answer(null));
byId("undo").addEventListener("click", undo);
byId("other").addEventListener("click", () => askForClass(byId("new-class-form").hidden));
byId("back").addEventListener("click", leave);
onSubmit("new-class-form", answerByName);
onSubmit("amount-form", () => byId("amount").value && answer(byId("amount").value));
