// The video from end to end: each clip's visibility, any placed steps or evidence, the playhead.

import { fill, h } from "../../dom.js";
import { clock, number, span } from "../../format.js";

export class Timeline {
  #duration;
  #jump;
  #marks = h("div.marks");
  #playhead = h("span.playhead");

  constructor(video, clips, jump) {
    this.#duration = video.duration ?? clips.at(-1)?.end ?? 1;
    this.#jump = jump;
    const onclick = ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      jump((this.#duration * (clientX - left)) / width);
    };
    const isScored = clips.some((clip) => clip.visibility != null);
    const keys = [h("span.key", "Visible"), h("span.key.dim", "Not visible")];
    const ticks = [0, 0.25, 0.5, 0.75, 1].map((at) => h("span", clock(at * this.#duration)));
    this.element = h(
      "section.panel.timeline",
      h("header", h("h2", "Visibility"), isScored ? keys : h("span.muted", "Not scored")),
      h(
        "div.lane",
        { onclick },
        clips.map((clip) => this.#bar(clip)),
        this.#playhead,
      ),
      this.#marks,
      h("div.ticks", ticks),
    );
  }

  follow(time) {
    this.#playhead.style.setProperty("--at", time / this.#duration);
  }

  /** Show spans, each with a `text` and a short `sign`, in place of the last ones. */
  mark(spans) {
    const mark = ({ text, sign, ...times }) => {
      const title = `${text}, ${span(times)}`;
      const onclick = () => this.#jump(times.start);
      return h("button", { title, "aria-label": title, onclick, ...this.#extent(times) }, sign);
    };
    fill(this.#marks, spans.map(mark));
  }

  #bar(clip) {
    const shown = { start: clip.shown_start ?? clip.start, end: clip.shown_end ?? clip.end };
    const title =
      clip.visibility == null ? clip.text : `${number(clip.visibility, 2)}: ${clip.text}`;
    const shape = { "--share": clip.visibility ?? 0, ...this.#extent(shown) };
    return h(`span.bar.${clip.visible ? "plain" : "dim"}`, { title, ...shape });
  }

  #extent({ start, end }) {
    return { "--from": start / this.#duration, "--to": Math.min(1, end / this.#duration) };
  }
}
