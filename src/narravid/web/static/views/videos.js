import { get } from "../api.js";
import { h, onKeys } from "../dom.js";
import { language, words } from "../format.js";
import { tag, videoCard } from "../parts/cards.js";
import { heading } from "../parts/forms.js";
import { pagedList } from "../parts/paging.js";
import { empty } from "../parts/states.js";
import { remember } from "../router.js";

export function videosView({ query, signal }) {
  const filter = h("input", {
    type: "search",
    value: query.q,
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    oninput: () => {
      remember({ q: filter.value, offset: null });
      list.turnTo(0);
    },
  });
  const list = pagedList({
    load: (page) => get("/videos", { q: filter.value, ...page }),
    render: (videos) =>
      h(
        "div.cards",
        videos.map((video) => videoCard(video, tagsOf(video))),
      ),
    whenEmpty: () =>
      filter.value ? empty("No video has that name", "Try a part of it.") : noVideos(),
    offset: Number(query.offset) || 0,
    onTurn: (offset) => remember({ offset: offset || null }),
  });
  onKeys({ "/": () => filter.focus() }, signal);
  return [heading("Videos", null, filter), list];
}

export function noVideos() {
  const command = h("code", "narravid build VIDEOS -o CORPUS");
  return empty("This corpus has no videos yet", "Add some with ", command, ".");
}

export function tagsOf(video) {
  return [
    video.status !== "ok" && tag(words(video.status), video.status === "failed" ? "bad" : "wary"),
    video.excluded && tag(`Excluded: ${words(video.excluded).toLowerCase()}`, "wary"),
    video.duplicate_of && tag("Copy", "wary"),
    tag(words(video.split)),
    video.language && tag(language(video.language)),
    video.category && tag(video.category),
  ];
}
