import { svg, whole } from "./dom.js";

const WIDTH = 380;
const HEIGHT = 104;
const PLOT = { left: 30, right: WIDTH - 8, top: 8, bottom: HEIGHT - 22 };

/** The score and its interval by the number of labels, from a little below `chance` to perfect. */
export function learningCurve(points, chance) {
  const [fewest, most] = [points[0].labels, points.at(-1).labels];
  const floor = chance - (1 - chance) / 4;
  const x = (labels) => PLOT.left + ((PLOT.right - PLOT.left) * (labels - fewest)) / (most - fewest);
  const y = (score) => PLOT.top + ((PLOT.bottom - PLOT.top) * (1 - Math.max(score, floor))) / (1 - floor);
  const path = (name) => points.map((point) => `${x(point.labels)},${y(point[name])}`);
  const words = points.map(({ labels, score }) => `${score.toFixed(2)} with ${labels} labels`).join(", ");
  return svg("svg", { class: "curve", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `Learning curve: ${words}` },
    [chance, 1].map((level) => [
      svg("line", { x1: PLOT.left, x2: PLOT.right, y1: y(level), y2: y(level) }),
      svg("text", { x: PLOT.left - 8, y: y(level) + 4, "text-anchor": "end" }, String(level)),
    ]),
    svg("polygon", { points: [...path("high"), ...path("low").reverse()].join(" ") }),
    svg("polyline", { points: path("score").join(" ") }),
    points.map(({ labels, score }) => [
      svg("circle", { cx: x(labels), cy: y(score), r: 3 }),
      svg("text", { x: x(labels), y: HEIGHT - 5, "text-anchor": labels === most ? "end" : "middle" },
        whole(labels), labels === most && " labels"),
    ]));
}

export function intervalBar(share, low, high) {
  const at = (value) => `${100 * value}%`;
  return svg("svg", { class: "bar", "aria-hidden": "true" },
    svg("rect", { y: 3, width: "100%", height: 2 }),
    svg("rect", { class: "range", x: at(low), width: at(high - low), y: 1, height: 6, rx: 3 }),
    svg("circle", { cx: at(share), cy: 4, r: 4 }));
}
