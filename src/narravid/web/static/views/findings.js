import { get } from "../api.js";
import { h } from "../dom.js";
import { counted, number, percent, words } from "../format.js";
import { bars, figure, intervals, panel, precisionCurve } from "../parts/charts.js";
import { field, form, heading } from "../parts/forms.js";
import { empty, region } from "../parts/states.js";
import { remember } from "../router.js";
import { KINDS, describeSample } from "./audits.js";

export async function findingsView({ id, query }) {
  const path = `/audits/${encodeURIComponent(id)}`;
  const precision = Number(query.precision) || 80;
  const [audit, findings] = await Promise.all([get(path), get(`${path}/findings`, { precision })]);
  const rate = h("a.button", { href: path }, "Rate");
  const top = heading(`${KINDS[audit.kind].name} #${audit.id}`, describeSample(audit), rate);
  if (!findings.judged) return [top, empty("No verdicts yet", "Rate a few items, and come back.")];

  const advice = region(() => threshold(audit, findings, precision));
  const update = ({ precision }) => {
    remember({ precision });
    const load = () => get(`${path}/findings`, { precision });
    return advice.show(async () => threshold(audit, await load(), Number(precision)));
  };
  const rules = { type: "number", min: 1, max: 100, required: true };
  const wanted = field(
    "Wanted precision, %",
    h("input", { name: "precision", value: precision, ...rules }),
  );
  return [
    top,
    h(
      "div.stack",
      h("div.figures", figures(audit, findings)),
      h(
        "div.panels",
        shares(audit, findings),
        panel("Threshold", null, form("form.inline", update, wanted, h("button", "Find")), advice),
      ),
    ),
  ];
}

function figures(audit, { judged, raters, agreement }) {
  const lack = "needs a second rater";
  const alpha = agreement?.alpha == null ? "–" : number(agreement.alpha, 2);
  return [
    figure("Judged", number(judged), `of ${number(audit.size)}`),
    figure("Raters", number(Object.keys(raters).length), "the majority decides"),
    figure(
      "Agreement",
      agreement ? percent(agreement.percent) : "–",
      agreement ? `on ${counted(agreement.items, "item")}` : lack,
    ),
    figure("Krippendorff’s α", alpha, agreement ? "0 is chance, 1 is perfect" : lack),
  ];
}

function shares({ check }, findings) {
  const row = ([verdict, share]) => ({
    label: words(verdict),
    ...share,
    published: check.published[verdict],
  });
  return panel(
    "Shares",
    `By majority, with 95% intervals. The upright marks are ${check.paper}’s own audit.`,
    intervals(Object.entries(findings.shares).map(row)),
    h("h3", "Verdicts by rater"),
    bars(Object.entries(findings.raters)),
  );
}

function threshold({ check }, { cuts, cut, kept_share, judged }, wanted) {
  if (!cuts.length)
    return empty("Too few scored items", "A threshold needs ten judged items with a score.");
  const curve = precisionCurve(cuts, wanted, cut);
  if (!cut) {
    const best = percent(Math.max(...cuts.map((each) => each.precision)));
    return [
      curve,
      h(
        "p",
        `No threshold reaches ${wanted}%. The best reaches ${best}: ask for less, or judge more.`,
      ),
    ];
  }
  const [low, high] = kept_share.interval.map((bound) => number(bound));
  const value = number(cut.threshold, 2);
  const outcome = ` keeps ${cut.kept} of ${judged}, of which ${percent(cut.precision)} are good (${low}–${high}).`;
  return [
    curve,
    h("p", "A threshold of ", h("strong", value), outcome, " Confirm it on another seed."),
    h("code.line", `narravid build -o CORPUS --${check.setting.replaceAll("_", "-")} ${value}`),
  ];
}
