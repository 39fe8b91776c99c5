// Charts. Each value is also there as text, for the eye or for a screen reader.

import { h, svg } from "../dom.js";
import { number, percent } from "../format.js";

const MOST_BARS = 12;

export function panel(title, summary, ...content) {
  return h("section.panel", h("h2", title), summary && h("p.muted", summary), content);
}

export function figure(name, value, note) {
  return h("div.figure", h("span.muted", name), h("strong", value), h("small", note));
}

/** `rows` are [label, value, tone]. Past a dozen, the rest share a bar. */
export function bars(rows, format = number) {
  const rest = rows.slice(MOST_BARS);
  const others = [
    `${number(rest.length)} others`,
    rest.reduce((sum, row) => sum + row[1], 0),
    "dim",
  ];
  const shown = rest.length ? [...rows.slice(0, MOST_BARS), others] : rows;
  const most = Math.max(...shown.map((row) => row[1])) || 1;
  const bar = ([label, value, tone = "plain"]) => [
    h("dt", { title: label, dir: "auto" }, label),
    h("dd", h("span.track", h(`span.bar.${tone}`, { "--share": value / most })), format(value)),
  ];
  return h("dl.bars", shown.map(bar));
}

/** `describe(i)` names column i, and `tick(i)` is the text under it, if any. */
export function histogram(counts, describe, tick) {
  const most = Math.max(...counts) || 1;
  const column = (count, index) => {
    const title = `${describe(index)}: ${number(count)}`;
    const bar = h(
      "span.column",
      { "--share": count / most },
      count === most && h("b", number(count)),
    );
    return h("li", { title, "aria-label": title }, bar, h("small", tick(index)));
  };
  return h("ol.histogram", counts.map(column));
}

/** Shares on a scale of 0 to 100, with their intervals and the published values. */
export function intervals(rows) {
  const row = ({ label, percent: value, interval: [low, high], published }) => [
    h("dt", label),
    h(
      "dd",
      h(
        "span.track",
        h("span.range", { "--from": low / 100, "--to": high / 100 }),
        h("span.point", { "--at": value / 100 }),
        published && h("span.mark", { "--at": published / 100, title: `Published: ${published}%` }),
      ),
      h("span", h("b", percent(value)), h("span.muted", ` ${number(low)}–${number(high)}`)),
    ),
  ];
  return h("dl.bars.intervals", rows.map(row));
}

/** Precision against threshold, with a line at the wanted one and a dot on the chosen cut. */
export function precisionCurve(cuts, wanted, chosen) {
  const x = (threshold) => 42 + 348 * threshold;
  const y = (precision) => 170 - 1.6 * precision;
  const rule = (kind, level) =>
    svg(`line.${kind}`, { x1: x(0), x2: x(1), y1: y(level), y2: y(level) });
  const text = (x, y, anchor, content) => svg("text", { x, y, "text-anchor": anchor }, content);
  const points = cuts.map((cut) => `${x(cut.threshold)},${y(cut.precision)}`).join(" ");
  return svg(
    "svg.curve",
    { viewBox: "0 0 400 192", role: "img", "aria-label": "Precision at each threshold" },
    [0, 50, 100].map((level) => [
      rule("grid", level),
      text(36, y(level) + 4, "end", percent(level)),
    ]),
    [0, 0.25, 0.5, 0.75, 1].map((at) => text(x(at), 187, "middle", String(at))),
    rule("wanted", wanted),
    svg("polyline", { points }),
    chosen && svg("circle", { cx: x(chosen.threshold), cy: y(chosen.precision), r: 4.5 }),
  );
}
