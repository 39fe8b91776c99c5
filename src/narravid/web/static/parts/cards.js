// Videos and moments as thumbnails.

import { address, videoPath } from "../api.js";
import { h } from "../dom.js";
import { clock, number, span } from "../format.js";
import { icon } from "./icons.js";
import { Player } from "./player.js";

function thumbnail(id, seconds) {
  const src = address(`/api${videoPath(id)}/thumbnail`, { t: seconds.toFixed(2) });
  const onerror = ({ target }) => target.replaceWith(icon("film"));
  return h("img", { loading: "lazy", src, alt: "", onerror });
}

export function videoCard(video, ...notes) {
  const picture =
    video.path && video.width ? thumbnail(video.id, video.duration / 3) : icon("film");
  return h(
    "a.card",
    { href: videoPath(video.id) },
    h("div.screen", picture, video.duration && h("span.stamp", clock(video.duration))),
    h(
      "div.caption",
      h("strong.name", { dir: "auto" }, video.title ?? video.id),
      h("div.tags", notes),
    ),
  );
}

/** A moment that plays where it stands. */
export function hitCard(hit, signal) {
  const { video_id: video, start, end } = hit;
  const name = hit.title ?? video;
  const screen = h(
    "button.screen",
    { "aria-label": `Play ${name} from ${clock(start)}`, onclick: play },
    hit.path ? thumbnail(video, (start + end) / 2) : icon("film"),
    h("span.invitation", icon("play")),
    h("span.stamp", span(hit)),
  );
  function play() {
    const player = new Player(video, { at: start, plays: true, signal });
    screen.replaceWith(player.element);
    player.focus();
  }
  return h(
    "article.card",
    screen,
    h(
      "div.caption",
      h("a.name", { href: address(videoPath(video), { t: start }), dir: "auto" }, name),
      hit.text ? h("p.said", { dir: "auto" }, hit.text) : h("p.said.muted", "No speech"),
      h(
        "footer",
        h("a", { href: address("/", { video, start, end }) }, "More like this"),
        h("span.muted", { title: "Score" }, number(hit.score, 3)),
      ),
    ),
  );
}

export function tag(text, tone = "plain") {
  return h(`span.tag.${tone}`, { dir: "auto" }, text);
}
