import { address, get, videoPath } from "../api.js";
import { h, onKeys } from "../dom.js";
import { counted, length, span } from "../format.js";
import { hitCard, videoCard } from "../parts/cards.js";
import { choice, form } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { pagedList } from "../parts/paging.js";
import { empty, region } from "../parts/states.js";
import { go, remember } from "../router.js";
import { noVideos } from "./videos.js";

const WAYS = { both: "Both", picture: "Picture", speech: "Speech" };
const SUGGESTIONS = 6;
const SAMPLES = 8;

export function searchView({ query, signal }) {
  const isAsked = Boolean(query.q?.trim() || query.video);
  return [searchBox(query, signal), isAsked ? results(query, signal) : region(welcome)];
}

function searchBox({ q, by = "both", video }, signal) {
  const input = h("input", {
    type: "search",
    name: "q",
    value: q,
    dir: "auto",
    maxlength: 2000,
    placeholder: "What is shown or said?",
    "aria-label": "Search",
    "data-focus": !q && !video,
  });
  const submit = ({ q, by }) => go(address("/", { q: q.trim(), by: by === "both" ? null : by }));
  const searchAgain = (way) => {
    if (!input.value.trim()) return;
    box.requestSubmit();
    setTimeout(() => document.querySelector(`[name=by][value=${way}]`).focus());
  };
  const box = form(
    "form.search-box",
    submit,
    h("label.query", icon("search"), input),
    choice("by", "Search by", WAYS, by, searchAgain),
    h("button.primary", "Search"),
  );
  onKeys({ "/": () => input.focus() }, signal);
  return box;
}

function results({ q, by, video, start, end, offset }, signal) {
  const [path, asked] = video ? ["/similar", { video, start, end }] : ["/search", { q, by }];
  const example = video && h("a", { href: address(videoPath(video), { t: start }) }, video);
  document.title = `${q ?? "More like this"} · narravid`;
  return [
    video && h("h1.subheading", "Moments that look like ", example, ` at ${span({ start, end })}`),
    pagedList({
      load: (page) => get(path, { ...asked, ...page }),
      render: (hits) =>
        h(
          "div.cards",
          hits.map((hit) => hitCard(hit, signal)),
        ),
      whenEmpty: () => empty("Nothing matches", "Try other words, or search by picture."),
      offset: Number(offset) || 0,
      onTurn: (offset) => remember({ offset: offset || null }),
    }),
  ];
}

async function welcome() {
  const [overview, videos] = await Promise.all([get("/overview"), get("/videos", { limit: 50 })]);
  if (!overview.videos) return noVideos();
  const things = Object.keys(overview.triplets.commonest_answers).slice(0, SUGGESTIONS);
  const suggestion = (q) => h("a.chip", { href: address("/", { q }), dir: "auto" }, q);
  const samples = videos.items.filter((video) => video.status !== "failed").slice(0, SAMPLES);
  const size = `${counted(overview.videos, "video")} · ${length(overview.hours)}`;
  return [
    things.length && h("p.suggestions", h("span.muted", "Try"), things.map(suggestion)),
    h("h1.subheading", overview.name, " ", h("a", { href: "/videos" }, size)),
    h(
      "div.cards",
      samples.map((video) => videoCard(video)),
    ),
  ];
}
