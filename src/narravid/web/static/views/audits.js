import { get, send } from "../api.js";
import { h } from "../dom.js";
import { counted, number } from "../format.js";
import { panel } from "../parts/charts.js";
import { checkbox, choice, field, form, heading } from "../parts/forms.js";
import { pagedList } from "../parts/paging.js";
import { empty } from "../parts/states.js";
import { go } from "../router.js";

export const KINDS = {
  visibility: {
    name: "Clip visibility",
    question: "Can you see an object or action that the words mention?",
    hints: { visible: "At least one is on screen", not_visible: "None is, or only as writing" },
  },
  triplets: {
    name: "Triplet quality",
    question: "Is this a good question and answer for the clip?",
    hints: {
      right: "Well formed, and true of the clip",
      malformed: "The question or its answer is broken",
      unrelated: "Well formed, but the clip does not show it",
    },
  },
};

export function auditsView() {
  const list = pagedList({
    load: (page) => get("/audits", page),
    render: (audits) => h("ul.listing", audits.map(row)),
    whenEmpty: () =>
      empty("No audits yet", "Draw a sample to start one. A hundred items take a few minutes."),
    limit: 10,
  });
  return [
    heading("Audit", "Judge a random sample by eye, to measure the corpus and set its thresholds."),
    h("div.workspace", panel("Audits", null, list), panel("New audit", null, drawing())),
  ];
}

export function describeSample({ size, seed, kept_only, kind }) {
  const items = counted(
    size,
    `${kept_only ? "kept " : ""}${kind === "triplets" ? "triplet" : "clip"}`,
  );
  return `${items}, seed ${seed}`;
}

function row(audit) {
  const { id, judged, size, raters } = audit;
  const progress = `${number(judged)} judged by ${counted(raters.length, "rater")}`;
  return h(
    "li.audit",
    h(
      "div",
      h("strong", `${KINDS[audit.kind].name} #${id}`),
      h("p.muted", `${describeSample(audit)} · ${progress}`),
      h("progress", { value: judged, max: size, "aria-label": progress }),
    ),
    h("a.button", { href: `/audits/${id}` }, "Rate"),
    h("a.button", { href: `/audits/${id}/findings` }, "Findings"),
  );
}

function drawing() {
  async function draw({ kind, size, seed, kept_only }) {
    const sampling = {
      kind,
      size: Number(size),
      seed: Number(seed),
      kept_only: Boolean(kept_only),
    };
    go(`/audits/${(await send("POST", "/audits", sampling)).id}`);
  }
  const names = Object.fromEntries(Object.entries(KINDS).map(([kind, { name }]) => [kind, name]));
  const whole = (attributes) => h("input", { type: "number", required: true, ...attributes });
  return form(
    "form.stack",
    draw,
    choice("kind", "What to judge", names, "visibility"),
    h(
      "div.pair",
      field("Items", whole({ name: "size", value: 100, min: 1, max: 2000 })),
      field("Seed", whole({ name: "seed", value: 0, min: 0 })),
    ),
    checkbox("Only what the visibility threshold keeps now", { name: "kept_only" }),
    h("button.primary", "Draw the sample"),
  );
}
