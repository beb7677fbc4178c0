// The scorecard.

import { state } from "./api.js";
import { h, rounded, showIfNew } from "./dom.js";

const N_RULES_AT_FIRST = 6;
let showsAll = false;

export function ruleList(rules) {
  return h("ul", { class: "rules" }, rules.map((rule) => h("li", {}, h("div", {}, ruleParts(rule)))));
}

function ruleParts({ rule, label, points }) {
  const size = Math.abs(points) < 10 ? Math.abs(points).toFixed(2) : rounded(Math.abs(points));
  return [h("span", {}, rule), h("span", { class: "effect" }, label, " ", h("b", {}, points < 0 ? "−" : "+", size))];
}

export function scorecard(parent) {
  const { model } = state;
  const toggle = () => {
    showsAll = !showsAll;
    scorecard(parent);
  };
  showIfNew(parent, [model?.rules, model?.trust, showsAll], () => model && [
    h("h2", {}, "The scorecard"),
    ruleList(showsAll ? model.rules : model.rules.slice(0, N_RULES_AT_FIRST)),
    model.rules.length > N_RULES_AT_FIRST &&
      h("button", { class: "quiet", "data-key": "all", onclick: toggle }, showsAll ? "Show fewer" : "Show more"),
    model.trust && h("p", { class: "note" }, model.trust),
  ]);
}
