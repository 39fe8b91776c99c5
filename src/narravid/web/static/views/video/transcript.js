import { h } from "../../dom.js";
import { pagedList } from "../../parts/paging.js";
import { empty } from "../../parts/states.js";
import { score, timedRow } from "./rows.js";

const LINES_A_PAGE = 200;
// A seek lands on a frame, which may be just before the line that was asked for.
const EARLY_SECONDS = 0.05;

/** Its `follow(time)` method marks the line that is being said, and keeps it in sight. */
export function transcriptTab(clips, jump) {
  const rows = new Map();
  const row = (clip) => {
    const seen = clip.visibility != null && score(clip.visibility, "Visibility", clip.visible);
    return rows.set(clip, timedRow(clip.start, jump, clip.text, seen)).get(clip);
  };
  const list = pagedList({
    load: ({ offset, limit }) => ({
      items: clips.slice(offset, offset + limit),
      total: clips.length,
    }),
    render: (page) => h("ol.rows", page.map(row)),
    whenEmpty: () =>
      empty("No narration", "Put a subtitle file beside the video, and build the corpus again."),
    limit: LINES_A_PAGE,
  });
  const element = h("div.tab", list);
  let current = -1;

  element.follow = async (time) => {
    const index = clips.findLastIndex((clip) => clip.start <= time + EARLY_SECONDS);
    if (index === current) return;
    current = index;
    if (index >= 0) await list.turnTo(index - (index % LINES_A_PAGE));
    element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const line = rows.get(clips[current]);
    line?.setAttribute("aria-current", "true");
    // Only the list scrolls, and not from under the pointer.
    requestAnimationFrame(() => {
      if (line && !element.matches(":hover"))
        element.scrollTop = line.offsetTop - element.clientHeight / 3;
    });
  };
  return element;
}
