import { h } from "../../dom.js";
import { clock, number } from "../../format.js";

/** A line of a list that plays from its time. `aside` stands at its end. */
export function timedRow(time, jump, content, aside) {
  const parts = [h("time", clock(time)), h("span.content", { dir: "auto" }, content), aside];
  return h("li", h("button.row", { type: "button", onclick: () => jump(time) }, parts));
}

export function score(value, name, isGood = true) {
  return h(`span.score.${isGood ? "good" : "dim"}`, { title: name }, number(value, 2));
}
