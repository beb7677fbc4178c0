// The scorecard, and the corrections that bind it.

import { attempt, post, state } from "./api.js";
import { byId, h, onSubmit, rounded, show, showIfNew } from "./dom.js";

const N_RULES_AT_FIRST = 6;
let showsAll = false;

export function ruleList(rules) {
  return h("ul", { class: "rules" }, rules.map((rule) => h("li", {}, h("div", {}, ruleParts(rule)))));
}

function ruleParts({ rule, label, points }) {
  return [h("span", {}, rule), h("span", { class: "effect" }, label, " ", h("b", {}, signed(points)))];
}

function signed(points) {
  const size = Math.abs(points);
  return `${points < 0 ? "−" : "+"}${size >= 0.01 && size < 10 ? size.toFixed(2) : rounded(size)}`;
}

export function scorecard(parent) {
  const { model, pins, forbidden } = state;
  const rules = model?.rules ?? [];
  const toggle = () => {
    showsAll = !showsAll;
    scorecard(parent);
  };
  const line = (rule) =>
    h("li", {}, h("button", { "data-key": `${rule.label} ${rule.rule}`, title: "Correct this rule", onclick: () => correct(rule) }, ruleParts(rule)));
  const made = [
    ...Object.entries(pins).map(([rule, pin]) => correctionLine("Pinned", rule, ` (${pin.label ?? state.target} ${signed(pin.points)})`)),
    ...forbidden.map((rule) => correctionLine("Forbidden", rule)),
  ];
  showIfNew(parent, [model?.rules, model?.trust, pins, forbidden, showsAll], () => (model || made.length > 0) && [
    h("h2", {}, "The scorecard"),
    h("ul", { class: "rules" }, rules.slice(0, showsAll ? undefined : N_RULES_AT_FIRST).map(line)),
    h("div", { class: "rule-actions" },
      rules.length > N_RULES_AT_FIRST && h("button", { class: "quiet", "data-key": "all", onclick: toggle }, showsAll ? "Show fewer" : "Show more"),
      h("button", { class: "quiet", "data-key": "add", onclick: () => correct({ rule: "", points: 1 }) }, "Add a rule")),
    made.length > 0 && h("ul", { class: "corrections" }, made),
    h("p", { class: "note" }, rules.length > 0 && "Choose a rule to correct it. ", model?.trust),
  ]);
}

function correctionLine(kind, rule, effect) {
  const free = () => attempt(() => post("setup", { rule, correction: "free" }));
  return h("li", {},
    h("span", { class: "tag" }, kind),
    h("span", {}, rule, effect),
    h("button", { class: "quiet", "data-key": `free ${rule}`, "aria-label": `Leave ${rule} to the labels`, onclick: free }, "×"));
}

function correct({ rule, label, points }) {
  byId("rule").value = rule;
  byId("points").value = Number(points.toPrecision(3));
  byId("pin-class-field").hidden = state.isRegression;
  show(byId("pin-class"), state.classes.map(({ name }) => h("option", { value: name, selected: name === label }, name)));
  byId("correction-help").textContent =
    `No label can overrule a correction.${state.isRegression ? "" : " 0.7 points double the odds, and 3 all but decide."}`;
  byId("correction-error").hidden = true;
  byId("correction").showModal();
}

async function send(correction) {
  try {
    await post("setup", { rule: byId("rule").value, correction });
    byId("correction").close();
  } catch (error) {
    byId("correction-error").textContent = error.message;
    byId("correction-error").hidden = false;
  }
}

onSubmit("correction-form", () =>
  send({ points: byId("points").valueAsNumber, label: state.isRegression ? null : byId("pin-class").value }));
byId("forbid").addEventListener("click", () => byId("rule").reportValidity() && send("forbid"));
byId("cancel").addEventListener("click", () => byId("correction").close());
