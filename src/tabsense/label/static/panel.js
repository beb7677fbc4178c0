// The model so far, beside the row: its score, its counts and its rules.

import { state } from "./api.js";
import { intervalBar, learningCurve } from "./charts.js";
import { byId, counted, h, showIfNew, whole } from "./dom.js";
import { scorecard } from "./rules.js";

const N_CLASSES_SHOWN = 8;
const METRICS = {
  AUC: { chance: 0.5, meaning: "0.5 is guessing and 1 is perfect." },
  "R-squared": { chance: 0, meaning: "0 is guessing the average and 1 is perfect." },
};

export function update() {
  const { model, appraisal, prior, error, nAbsent } = state;
  byId("panel").dataset.learned = model?.nLabelled ?? "";
  showIfNew(byId("panel-notices"), [prior, error, nAbsent, model?.giveaways], notices);
  showIfNew(byId("panel-score"), [Boolean(model), appraisal, model?.isSuggested, state.isRegression, prior.nRules], score);
  showIfNew(byId("panel-counts"), [model?.counts, model?.countsBasis, state.isRegression], counts);
  scorecard(byId("panel-rules"));
}

function notices() {
  const { model, prior, error, nAbsent } = state;
  const caution = (...words) => h("p", { class: "caution" }, words);
  return [
    prior.step && h("div", { class: "note" },
      `${prior.step}. You can label meanwhile.`,
      h("progress", { value: prior.shareDone, "aria-label": prior.step })),
    error && caution(error),
    prior.error && caution("Going on without a language model. ", prior.error),
    nAbsent > 0 && caution(`Set aside ${counted(nAbsent, "label")} whose rows have changed or left the file. They return if the rows do.`),
    (model?.giveaways ?? []).map((name) =>
      caution(`“${name}” alone gives the labels away. If it is known only after the answer, untick it in `, h("a", { href: "#setup" }, "Set up"), ".")),
  ].map((notice) => notice || null);
}

function score() {
  const { model, appraisal } = state;
  const heading = h("h2", {}, "How good is the model?");
  if (!model) {
    const needed = state.isRegression ? "two rows have amounts" : "two classes have a label each";
    return [heading, h("p", {}, `It starts learning once ${needed}.`), headStart()];
  }
  if (!appraisal?.validation) return [heading, h("p", {}, appraisal?.advice ?? "Checking…"), headStart()];
  const { metric, score: value, low, high, split, n_rows: nTested, with_pins: withPins } = appraisal.validation;
  const { chance, meaning } = METRICS[metric];
  return [
    heading,
    h("p", {},
      h("span", { class: "figure" }, value.toFixed(2)),
      h("span", { class: "note" }, `${metric}, 90% interval ${low.toFixed(2)} to ${high.toFixed(2)}`)),
    appraisal.curve.length > 1 && learningCurve(appraisal.curve, chance),
    h("p", {}, appraisal.advice, " ", appraisal.nDoubted > 0 &&
      h("a", { href: "#past/doubted", "data-key": "doubted" }, `Look again at ${counted(appraisal.nDoubted, "label")}.`)),
    h("p", { class: "note" },
      `${meaning} Cross-validated on ${counted(nTested, "label")}${split ? `, holding out ${split}` : ""}.`,
      withPins !== undefined && ` That leaves out your pinned rules, which may have been set in sight of these labels. With them it is ${withPins.toFixed(2)}.`,
      model.isSuggested && !state.isRegression && " You are shown hard rows, so it may do better on the rest."),
  ];
}

function headStart() {
  return !state.prior.nRules && h("p", { class: "note" },
    "For a head start, ", h("a", { href: "#setup", "data-key": "head start" }, "paste a chat model’s reply"), ".");
}

function counts() {
  const all = state.model?.counts ?? [];
  const heading = h("h2", {}, `How many of the ${whole(state.nRows)} rows?`);
  if (!state.model || state.isRegression) return [];
  if (!all.length) return [heading, h("p", { class: "note" }, "Counts will come with a few more labels.")];
  const rows = (share) => whole(share * state.nRows);
  const line = ({ name, share, low, high }) =>
    h("li", {},
      h("div", { class: "line spread" },
        h("span", {}, name),
        h("span", {}, h("b", {}, rows(share)), high > low && h("span", { class: "note" }, ` (${rows(low)} to ${rows(high)})`))),
      intervalBar(share, low, high));
  const shown = all.length > N_CLASSES_SHOWN ? all.toSorted((one, other) => other.share - one.share) : all;
  return [
    heading,
    h("ul", { class: "counts" }, shown.slice(0, N_CLASSES_SHOWN).map(line)),
    h("p", { class: "note" },
      all.length > N_CLASSES_SHOWN && `The ${N_CLASSES_SHOWN} largest of ${all.length} classes. `,
      state.model.countsBasis, all.some(({ low, high }) => high > low) && " The ranges are 90% intervals."),
  ];
}
