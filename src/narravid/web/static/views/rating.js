import { get, getAll, send } from "../api.js";
import { fill, h, onKeys } from "../dom.js";
import { number, words } from "../format.js";
import { heading } from "../parts/forms.js";
import { Player } from "../parts/player.js";
import { nameForm, raterName, signature } from "../parts/rater.js";
import { failure } from "../parts/states.js";
import { go } from "../router.js";
import { KINDS } from "./audits.js";

export async function ratingView({ id, signal }) {
  const rater = raterName();
  if (!rater) return nameForm();
  const path = `/audits/${encodeURIComponent(id)}`;
  const [audit, items] = await Promise.all([get(path), getAll(`${path}/items`, { rater })]);
  const { name, question, hints } = KINDS[audit.kind];
  const verdicts = Object.keys(hints);
  const [screen, subject, problem] = [
    h("div"),
    h("div.stack", { "aria-live": "polite" }),
    h("div.problem"),
  ];
  const progress = h("progress", { max: items.length, "aria-label": "Your progress" });
  const buttons = verdicts.map((verdict, index) =>
    h(
      "button.verdict",
      { onclick: () => judge(verdict) },
      h("kbd", String(index + 1)),
      h("span", h("strong", words(verdict)), h("small.line", hints[verdict])),
    ),
  );
  let position, player, isSaving;

  function show(wanted) {
    if (!items[wanted]) return;
    const { subject: clip, verdict } = items[(position = wanted)];
    player?.close();
    player = new Player(clip.video_id, { clip, plays: true, sound: "off", signal });
    fill(screen, player.element);
    fill(
      subject,
      h("span.muted", `Item ${number(position + 1)} of ${number(items.length)}`),
      h("blockquote", { dir: "auto" }, clip.text, clip.answer && h("strong.line", clip.answer)),
    );
    buttons.forEach((button, index) => (button.ariaPressed = String(verdicts[index] === verdict)));
    progress.value = items.filter((item) => item.verdict).length;
  }

  // The next item comes only once this verdict is on the disk.
  async function judge(verdict) {
    if (isSaving) return;
    isSaving = true;
    const judged = position;
    try {
      await send("PUT", `${path}/items/${judged}`, { rater, verdict });
      items[judged].verdict = verdict;
      fill(problem);
      if (!signal.aborted) advance(judged);
    } catch (error) {
      fill(problem, failure(new Error(`Not saved. ${error.message}`)));
    }
    isSaving = false;
  }

  function advance(judged) {
    const next = judged + 1 < items.length ? judged + 1 : firstUnjudged();
    if (next < 0) go(`${path}/findings`);
    else show(next);
  }

  const firstUnjudged = () => items.findIndex((item) => !item.verdict);
  const moves = [
    ["arrowleft", "←", "Back", () => show(position - 1)],
    ["arrowright", "→", "Next", () => show(position + 1)],
    ["r", "R", "Replay", () => player.playFrom(0)],
  ];
  onKeys(
    {
      ...Object.fromEntries(verdicts.map((verdict, index) => [index + 1, () => judge(verdict)])),
      ...Object.fromEntries(moves.map(([key, , , action]) => [key, action])),
      " ": () => player.toggle(),
    },
    signal,
  );
  show(Math.max(0, firstUnjudged()));
  const movers = moves.map(([, sign, label, onclick]) =>
    h("button.quiet", { onclick }, h("kbd", sign), label),
  );
  return [
    heading(
      `${name} #${audit.id}`,
      signature(),
      h("a.button", { href: `${path}/findings` }, "Findings"),
    ),
    h(
      "div.workspace",
      screen,
      h(
        "section.panel.stack",
        progress,
        subject,
        h("h2", question),
        buttons,
        problem,
        h("div.actions", movers),
      ),
    ),
  ];
}
