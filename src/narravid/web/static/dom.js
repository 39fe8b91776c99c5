// Making elements. A string is always a text node: nothing here parses markup.

const SVG = "http://www.w3.org/2000/svg";
const TYPED_IN = "textarea, input:not([type=range], [type=radio], [type=checkbox])";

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
    if (action && !isCombination && !event.target.matches(ownersOf(event.key))) {
      event.preventDefault();
      if (!event.repeat) action();
    }
  };
  addEventListener("keydown", listen, { signal });
}

/** A selector of the controls that use a key themselves. */
function ownersOf(key) {
  if (key === " ") return `${TYPED_IN}, [type=radio], [type=checkbox], button`;
  return key.startsWith("Arrow") ? `${TYPED_IN}, [type=radio], [type=range]` : TYPED_IN;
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
