// Making elements. A string is always a text node: nothing here parses markup.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.button", { href, onclick }, "Text"). Names that begin with "--" set CSS variables. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS(SVG, tag), classes, rest);
}

/** Replace an element's children. Lists are flattened, and all that is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Run `actions[key]` for a key that is not meant for the focused control. */
export function onKeys(actions, signal) {
  const listen = (event) => {
    const action = actions[event.key.toLowerCase()];
    const isCombination = event.ctrlKey || event.metaKey || event.altKey;
    const owners = event.key === " " ? "input:not([type=range]), button, summary" : "input";
    if (action && !isCombination && !event.target.matches(`${owners}, textarea, select`)) {
      event.preventDefault();
      if (!event.repeat) action();
    }
  };
  addEventListener("keydown", listen, { signal });
}

function furnish(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}
