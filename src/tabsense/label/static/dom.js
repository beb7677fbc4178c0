// Elements are only ever built from nodes and strings, so a cell or a reply cannot become markup.

export const byId = (id) => document.getElementById(id);

/** An element. An attribute named `on…` is a listener; false and null attributes and children are left out. */
export function h(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(isShown));
  return element;
}

const isShown = (value) => value !== false && value !== null && value !== undefined;

/** Replace what an element holds. News from the server must not take the keyboard's place away. */
export function show(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.flat(Infinity).filter(isShown));
  if (key) [...parent.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key)?.focus();
}

const drawnFrom = new WeakMap();

/** As `show`, but only when `data` has changed, so that open details and selected text stay. */
export function showIfNew(parent, data, draw) {
  const json = JSON.stringify(data);
  if (drawnFrom.get(parent) === json) return;
  drawnFrom.set(parent, json);
  show(parent, draw());
}

export function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

export const whole = (number) => Math.round(number).toLocaleString("en");
export const rounded = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;
