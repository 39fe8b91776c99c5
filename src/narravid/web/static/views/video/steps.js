import { send, videoPath } from "../../api.js";
import { h } from "../../dom.js";
import { field, form } from "../../parts/forms.js";
import { region } from "../../parts/states.js";
import { score, timedRow } from "./rows.js";

// A pasted recipe brings its bullets or numbers along.
const LIST_MARK = /^\s*([-*•]|\d+[.)])(\s+|$)/;

export function stepsTab(id, timeline, jump) {
  const placed = region(null, "Placing the steps…");

  async function place(text) {
    const steps = text
      .split("\n")
      .map((line) => line.replace(LIST_MARK, "").trim())
      .filter(Boolean);
    timeline.mark([]);
    const hits = await send("POST", `${videoPath(id)}/locate`, { steps });
    const numbered = hits.map((hit, index) => ({ ...hit, sign: String(index + 1) }));
    timeline.mark(numbered);
    const row = ({ start, sign, text, score: value }) =>
      timedRow(start, jump, [h("span.sign", sign), text], score(value, "Score"));
    return [
      h("ol.rows", numbered.map(row)),
      h("small", "Every step is placed, even one that never happens: its low score tells."),
    ];
  }

  const placeholder = "Crack the eggs\nWhisk them\nPour them into the pan";
  const steps = h("textarea", { name: "steps", rows: 4, required: true, dir: "auto", placeholder });
  const asking = form(
    "form.stack",
    ({ steps }) => placed.show(() => place(steps)),
    field("Steps, one a line, in order", steps),
    h("button.primary", "Place on the timeline"),
  );
  return h("div.tab", asking, placed);
}
