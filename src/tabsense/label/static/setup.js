// The question, the classes, the strong model's reply and the columns. Each change is saved as it is made.

import { attempt, changesSent, get, post, state, warn } from "./api.js";
import { byId, counted, h, onSubmit, show, showIfNew } from "./dom.js";
import { ruleList } from "./rules.js";

const ORDERED_KINDS = ["number", "date", "boolean"];

const change = (fields) => attempt(() => post("setup", fields).then(() => warn("")));
let savedReply = "";

export async function enter() {
  byId("task").value = state.task;
  if (!state.task) byId("task").focus();
  const { columns, reply } = await get("setup");
  byId("reply").value = savedReply = reply;
  show(byId("columns"), columns.map(columnLine));
  updateDirections();
}

export function update() {
  for (const radio of document.getElementsByName("kind")) {
    radio.checked = (radio.value === "regression") === state.isRegression;
  }
  byId("class-editor").hidden = state.isRegression;
  byId("class-name").placeholder = state.classes.length ? "Another class" : "The classes, with commas between them";
  byId("start").textContent = state.nLabelled ? "Go on labelling" : "Start labelling";
  showIfNew(byId("class-list"), state.classes, () => state.classes.map(classChip));
  showIfNew(byId("reply-result"), state.prior, () => state.prior.isPasted && replyResult(state.prior));
  updateDirections();
}

function classChip({ name, count }) {
  const remove = () => change({ removeClass: name }).then(() => byId("class-name").focus());
  return h("li", {}, name, !count && h("button", { class: "quiet", "aria-label": `Remove ${name}`, onclick: remove }, "×"));
}

function columnLine(column) {
  const { name, leftOut } = column;
  const isDoubted = column.isIncluded || (leftOut && leftOut !== "excluded");
  const setUse = async ({ target }) => {
    const use = !target.checked ? "exclude" : isDoubted ? "include" : "judge";
    if (!(await change({ column: name, use }))) target.checked = !target.checked;
  };
  const about = leftOut && leftOut !== "excluded" ? `Left out: ${leftOut}` : column.examples.join(" · ");
  return h("li", {},
    h("label", {},
      h("input", { type: "checkbox", checked: !leftOut, "aria-label": `Use ${name}`, onchange: setUse }),
      h("b", {}, name),
      h("span", { class: "note" }, about)),
    h("input", {
      class: "meaning",
      value: column.meaning,
      placeholder: "What it means",
      "aria-label": `What ${name} means`,
      onchange: ({ target }) => change({ column: name, meaning: target.value }),
    }),
    ORDERED_KINDS.includes(column.kind) && h("select", {
      "data-column": name,
      "data-more": { number: "Higher", date: "Later", boolean: "True" }[column.kind],
      "aria-label": `Which way ${name} points`,
      onchange: async ({ target }) => (await change({ column: name, direction: target.value })) || (target.value = state.directions[name] ?? ""),
    }));
}

function updateDirections() {
  for (const select of byId("columns").querySelectorAll("select")) {
    const { column, more } = select.dataset;
    select.hidden = !state.outcomes.length;
    showIfNew(select, state.outcomes, () => [
      h("option", { value: "" }, "Not sure which way"),
      state.outcomes.map((value) => h("option", { value, selected: value === state.directions[column] }, `${more} → ${value}`)),
    ]);
  }
}

function replyResult({ step, error, rules, nRules, dropped }) {
  if (error) return h("p", { class: "caution" }, error);
  if (step) return h("p", { class: "note" }, `${step}…`);
  if (!rules) return h("p", { class: "note" }, "The reply will be read once there are two classes.");
  return [
    h("p", { class: "good" }, `Read ${counted(nRules, "rule")}. Your labels will decide how far to trust them.`),
    h("details", { open: nRules <= 8 }, h("summary", {}, "The rules"), ruleList(rules)),
    dropped.length > 0 && h("details", { open: true },
      h("summary", {}, `${counted(dropped.length, "line")} dropped`),
      h("ul", { class: "dropped caution" }, dropped.map(([line, reason]) => h("li", {}, h("b", {}, line), h("br"), reason)))),
  ];
}

function addClasses() {
  const names = byId("class-name").value.split(",").filter((name) => name.trim());
  byId("class-name").value = "";
  for (const name of names) change({ addClass: name });
}

function saveReply() {
  const reply = byId("reply").value;
  if (reply !== savedReply) change({ reply }).then((isSaved) => isSaved && (savedReply = reply));
}

async function loadRequest() {
  await changesSent();
  byId("request").value = (await get("request")).request;
}

async function copyRequest() {
  await loadRequest();
  try {
    await navigator.clipboard.writeText(byId("request").value);
    byId("copy-status").textContent = "Copied. Paste it into any chat.";
  } catch {
    byId("request-details").open = true;
    byId("request").select();
    byId("copy-status").textContent = "The browser would not copy it. Copy it from below.";
  }
}

byId("task").addEventListener("change", ({ target }) => change({ task: target.value }));
byId("kind").addEventListener("change", ({ target }) => change({ kind: target.value }).then(update));
byId("class-name").addEventListener("blur", addClasses);
onSubmit("class-form", addClasses);
byId("copy-request").addEventListener("click", () => attempt(copyRequest));
byId("request-details").firstElementChild.addEventListener("click", () => attempt(loadRequest));
byId("reply").addEventListener("change", saveReply);
byId("reply").addEventListener("input", ({ inputType }) => inputType?.startsWith("insertFrom") && saveReply());
byId("start").addEventListener("click", () => (location.hash = "label"));
