// What stands in for content that is loading, missing or failed.

import { fill, h } from "../dom.js";

export function loading(text = "Loading…") {
  return h("p.loading", { role: "status" }, h("span.spinner"), text);
}

export function empty(title, ...advice) {
  return h("div.notice", h("strong", title), advice.length && h("p", advice));
}

export function failure(error, retry) {
  return h(
    "div.notice.failure",
    { role: "alert" },
    h("p", { dir: "auto" }, error.message),
    retry && h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** An element that shows what `load` makes. Its `show` method replaces that; the last call wins. */
export function region(load, waitingText) {
  const element = h("div.region");
  let latest;
  element.show = async (load) => {
    const own = (latest = Symbol());
    fill(element, loading(waitingText));
    const content = await Promise.resolve()
      .then(load)
      .catch((error) => failure(error, () => element.show(load)));
    if (own !== latest) return;
    fill(element, content);
    element.querySelector("[data-focus]")?.focus({ preventScroll: true });
  };
  if (load) element.show(load);
  return element;
}
