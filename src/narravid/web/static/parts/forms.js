import { fill, h } from "../dom.js";
import { failure } from "./states.js";

/**
 * A form that hands its values to `submit`, once at a time. A failure leaves what was typed.
 * Its `attempt` method runs another action in the same way.
 */
export function form(selector, submit, ...children) {
  const problem = h("div.problem");
  const element = h(selector, { onsubmit, autocomplete: "off" }, children, problem);
  function onsubmit(event) {
    event.preventDefault();
    element.attempt(() => submit(Object.fromEntries(new FormData(element))));
  }
  element.attempt = async (action) => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(problem);
    try {
      await action();
    } catch (error) {
      fill(problem, failure(error));
    }
    element.ariaBusy = null;
  };
  return element;
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

export function checkbox(label, attributes) {
  return h("label.checkbox", h("input", { type: "checkbox", ...attributes }), label);
}

/** Radio buttons in a row. `options` has a label for each value. */
export function choice(name, title, options, chosen, onchange = () => {}) {
  const option = ([value, label]) => {
    const state = { name, value, checked: value === chosen, onchange: () => onchange(value) };
    return h("label", h("input", { type: "radio", ...state }), h("span", label));
  };
  const group = { role: "radiogroup", "aria-label": title };
  return h("div.choice", group, Object.entries(options).map(option));
}

export function heading(title, summary, ...actions) {
  const text = h("div", h("h1", { dir: "auto" }, title), summary && h("p.muted", summary));
  return h("header.heading", text, actions);
}
