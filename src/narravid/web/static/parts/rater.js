// Who is labelling. The browser remembers the name, which is trusted as it is typed.

import { h } from "../dom.js";
import { render } from "../router.js";
import { field, form } from "./forms.js";

const KEY = "narravid-rater";

// Each tab keeps its own, so that a change in another cannot sign this one's labels.
export function raterName() {
  const name = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "";
  sessionStorage.setItem(KEY, name);
  return name;
}

export function nameForm() {
  const rules = { required: true, maxlength: 40, pattern: ".*\\S.*" };
  const input = h("input", { name: "name", "data-focus": true, ...rules });
  return form(
    "form.panel.stack.narrow",
    ({ name }) => become(name.trim()),
    h("h1", "Who is labelling?"),
    field("Your name", input, "Labels are stored under it. Use the same name each time."),
    h("button.primary", "Start"),
  );
}

export function signature() {
  const change = h("button.link", { onclick: () => become("") }, "Change");
  return h("span.muted", "Labelling as ", h("bdi", raterName()), " · ", change);
}

function become(name) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, name);
  render();
}
