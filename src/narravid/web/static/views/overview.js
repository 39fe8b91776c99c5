import { get, videoPath } from "../api.js";
import { fill, h } from "../dom.js";
import { words } from "../format.js";
import { tag, videoCard } from "../parts/cards.js";
import { panel } from "../parts/charts.js";
import { heading } from "../parts/forms.js";
import { pagedList } from "../parts/paging.js";
import { charts } from "./overview/statistics.js";

const POLL_MILLISECONDS = 2000;

export async function overviewView({ signal }) {
  let shown = await get("/overview");
  const statistics = h("div.stack", charts(shown));
  const liveness = h("span.live", { role: "status" }, "Follows builds");
  const lists = [duplicates(), problems()];

  async function poll() {
    if (signal.aborted) return;
    const latest = document.hidden ? shown : await get("/overview").catch(() => null);
    liveness.classList.toggle("lost", !latest);
    fill(liveness, latest ? "Follows builds" : "No answer: is narravid serve running?");
    if (latest && latest.state !== shown.state) {
      fill(statistics, charts((shown = latest)));
      lists.forEach((list) => list.turnTo());
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }
  setTimeout(poll, POLL_MILLISECONDS);

  return [
    heading(shown.name, shown.encoder && `Features from ${shown.encoder}`, liveness),
    h(
      "div.stack",
      statistics,
      panel("Duplicates", null, lists[0]),
      panel("Failures and warnings", null, lists[1]),
    ),
  ];
}

function duplicates() {
  const card = (video) =>
    videoCard(
      video,
      tag(video.duplicate_of ? "Copy" : "Original"),
      video.width && tag(`${video.width} × ${video.height}`),
    );
  return pagedList({
    load: (page) => get("/duplicates", page),
    render: (groups) => groups.map((group) => h("div.copies", group.map(card))),
    whenEmpty: () =>
      h("p.muted", "None found. Each build looks for re-uploads among its new videos."),
    limit: 5,
  });
}

function problems() {
  const row = (video) => {
    const tone = video.status === "failed" ? "bad" : "wary";
    return h(
      "li",
      h("a.name", { href: videoPath(video.id), dir: "auto" }, video.path ?? video.id),
      video.problems.map(({ cause, message }) => h("p", tag(words(cause), tone), " ", message)),
    );
  };
  return pagedList({
    load: (page) => get("/problems", page),
    render: (videos) => h("ul.listing", videos.map(row)),
    whenEmpty: () =>
      h("p.muted", "None. A video that a build cannot use is listed here, with the cause."),
    limit: 10,
  });
}
