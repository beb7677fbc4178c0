// The files at the end, and the commands that make them.

import { attempt, post, state } from "./api.js";
import { byId, counted, h, onSubmit, showIfNew } from "./dom.js";

const FILES = [
  [/^scores\./, "Every row, with its prediction."],
  [/^report\./, "How good the model is, and why it scores as it does."],
  [/^labelled\./, "Your table, with the labels filled in."],
  [/^model\.json/, "The model, for scoring new rows."],
  [/^model\.sql/, "The model as one query, for your database."],
];

export function enter() {
  byId("make").focus();
}

export function update() {
  const { outcome, prior } = state;
  byId("finish-note").textContent =
    `This fits the final model to ${counted(state.nLabelled, "label")} and scores all ${counted(state.nRows, "row")}. ` +
    `${state.file} stays as it is, and you can go on labelling afterwards.`;
  byId("make").textContent = outcome ? "Make them again" : "Make the files";
  showIfNew(byId("finish-status"), [outcome, prior.step], status);
  showIfNew(byId("outcome"), outcome, () => outcome?.files.length ? results(outcome) : []);
}

function status() {
  const { outcome, prior } = state;
  const caution = (words) => h("p", { class: "caution" }, words);
  if (outcome?.step) return [h("p", { class: "note" }, `${outcome.step}…`), h("progress", { "aria-label": outcome.step })];
  return [
    prior.step ? caution("The language model has not answered yet, so files made now go without it.") : null,
    outcome?.isStale && caution("The model has changed since these files were made."),
    outcome?.error ? caution(outcome.error) : outcome && h("p", { class: "good" }, `Saved in ${state.folder}`),
  ];
}

function results({ files, commands, summary, warnings }) {
  const line = ([pattern, meaning]) => {
    const name = files.find((file) => pattern.test(file));
    if (!name) return null;
    const how = name.endsWith(".html") ? { target: "_blank" } : { download: name };
    return h("li", {}, h("a", { href: `/files/${name}`, "data-key": name, ...how }, name), h("span", { class: "note" }, meaning));
  };
  return [
    h("ul", { class: "files" }, FILES.map(line)),
    warnings.length > 0 && h("details", {},
      h("summary", {}, `${counted(warnings.length, "warning")} from the fit`),
      warnings.map((warning) => h("p", { class: "caution" }, warning))),
    h("p", { class: "note" }, "These commands give the same model and scores:"),
    h("pre", { id: "commands" }, commands.join("\n\n")),
    summary ? h("details", {}, h("summary", {}, "What the fit printed"), h("pre", {}, summary)) : null,
  ];
}

onSubmit("finish-form", () => {
  if (!state.outcome?.step) attempt(() => post("finish", { table: byId("sql-table").value, dialect: byId("dialect").value }));
});
