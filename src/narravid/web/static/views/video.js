import { get, getAll, videoPath } from "../api.js";
import { h, onKeys } from "../dom.js";
import { clock, words } from "../format.js";
import { tag } from "../parts/cards.js";
import { choice, heading } from "../parts/forms.js";
import { Player } from "../parts/player.js";
import { empty } from "../parts/states.js";
import { remember } from "../router.js";
import { askTab } from "./video/ask.js";
import { stepsTab } from "./video/steps.js";
import { Timeline } from "./video/timeline.js";
import { transcriptTab } from "./video/transcript.js";
import { tripletsTab } from "./video/triplets.js";
import { tagsOf } from "./videos.js";

const TABS = { transcript: "Transcript", triplets: "Triplets", steps: "Steps", ask: "Ask" };

export async function videoView({ id, query, signal }) {
  const [video, clips] = await Promise.all([get(videoPath(id)), getAll(`${videoPath(id)}/clips`)]);
  signal.throwIfAborted();
  document.title = `${video.title ?? id} · narravid`;
  const problem = ({ cause, message }) => h("p.notice.wary", `${words(cause)}: ${message}`);
  return [
    heading(video.title ?? id, null, h("div.tags", facts(video))),
    video.problems.map(problem),
    video.duration || clips.length
      ? workspace(video, clips, query, signal)
      : empty(
          "Nothing to show yet",
          "Mend or fetch this video’s file, and build the corpus again.",
        ),
  ];
}

function workspace(video, clips, query, signal) {
  const { id } = video;
  const jump = (time) => {
    player.playFrom(time);
    player.element.scrollIntoView({ block: "nearest" });
  };
  const timeline = new Timeline(video, clips, jump);
  const transcript = transcriptTab(clips, jump);
  const onTime = (time) => [timeline, transcript].forEach((part) => part.follow(time));
  const player = new Player(id, { at: Number(query.t) || 0, onTime, signal });
  const tabs = {
    transcript,
    triplets: tripletsTab(id, jump),
    steps: stepsTab(id, timeline, jump),
    ask: askTab(id, timeline, jump),
  };
  const open = (name) => Object.keys(tabs).forEach((key) => (tabs[key].hidden = key !== name));
  const first = Object.hasOwn(TABS, query.tab) ? query.tab : "transcript";
  const switcher = choice("tab", "Show", TABS, first, (tab) => {
    open(tab);
    remember({ tab });
  });
  open(first);
  const skip = (seconds) => () => player.seek(player.time + seconds);
  onKeys({ " ": () => player.toggle(), arrowleft: skip(-5), arrowright: skip(5) }, signal);
  const noteTime = () => remember({ t: Number(player.time.toFixed(2)) });
  for (const name of ["seeking", "pause"]) {
    player.element.addEventListener(name, noteTime, { capture: true, signal });
  }
  return h(
    "div.workspace",
    h("div.stack", player.element, timeline.element),
    h("section.panel.tabs", switcher, Object.values(tabs)),
  );
}

function facts(video) {
  return [
    tagsOf(video),
    video.duration && tag(clock(video.duration)),
    video.width && tag(`${video.width} × ${video.height}`),
    video.duplicate_of && h("a", { href: videoPath(video.duplicate_of) }, "See the original"),
  ];
}
