// Past labels: search them, see which the model doubts, and open one to change it.

import { attempt, get, state } from "./api.js";
import { byId, counted, h, rounded, show, showIfNew, whole } from "./dom.js";

let nPages = 1;
let nRequests = 0;
let opened = null; // the row that was last opened, to which the keyboard returns

export async function enter(only) {
  if (only) byId("only").value = only;
  await load();
  const button = [...byId("past-list").querySelectorAll("button")].find(({ dataset }) => dataset.key === opened);
  (button ?? byId("search")).focus();
  opened = null;
}

export function update() {
  const chosen = byId("only").value;
  const options = [
    ["", "All"],
    ["doubted", `Doubted (${state.appraisal?.nDoubted ?? 0})`],
    ["skipped", `Skipped (${whole(state.nSkipped)})`],
    ...(state.isRegression ? [] : state.classes).map(({ name, count }) => [`=${name}`, `${name} (${whole(count)})`]),
  ];
  showIfNew(byId("only"), options, () => options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
  if (nRequests) attempt(load);
}

async function load() {
  const number = ++nRequests;
  const { rows, nFound } = await get("labels", { words: byId("search").value, only: byId("only").value, pages: nPages });
  if (number !== nRequests) return;
  const hasAny = state.nLabelled + state.nSkipped > 0;
  byId("found").textContent = hasAny ? `${counted(nFound, "row")}. Any that the model doubts come first, then the latest.` : "No row is labelled yet.";
  byId("more").hidden = rows.length === nFound;
  show(byId("past-list"), rows.map(line));
}

function line({ position, label, expected, cells }) {
  const number = whole(position + 1);
  const open = () => {
    opened = String(position);
    location.hash = `label/${position + 1}`;
  };
  return h("li", {},
    h("div", { class: "line" },
      label === null ? h("i", {}, "Skipped") : h("b", {}, label),
      h("span", { class: "note" }, `Row ${number}`),
      expected !== null && h("span", { class: "caution" }, `The model expects ${state.isRegression ? rounded(expected) : expected}`)),
    h("div", { class: "preview" }, cells.map(([name, text]) => [h("span", {}, h("span", { class: "note" }, `${name}\u00a0`), text), " "])),
    h("button", { "data-key": position, "aria-label": `Change row ${number}`, onclick: open }, "Change"));
}

function reload(pages) {
  nPages = pages;
  attempt(load);
}

byId("search").addEventListener("input", () => reload(1));
byId("only").addEventListener("change", () => reload(1));
byId("more").addEventListener("click", () => reload(nPages + 1));
