import { get, send } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { tag } from "../parts/cards.js";
import { figure } from "../parts/charts.js";
import { checkbox, choice, field, form, heading } from "../parts/forms.js";
import { Player } from "../parts/player.js";
import { nameForm, raterName, signature } from "../parts/rater.js";
import { empty, region } from "../parts/states.js";
import { here } from "../router.js";

const TASKS = { ask: "Ask questions", answer: "Answer questions" };
const CONFIDENCES = { sure: "Sure", maybe: "Maybe", unsure: "Unsure" };
const NOTHING_LEFT = {
  ask: [
    "No clip is left to ask about",
    "Clips come from videos of 7 s or more. Build more of them.",
  ],
  answer: [
    "No question waits for you",
    "Each needs five people. Ask some, or come back when others have.",
  ],
};

export function annotateView({ query, signal }) {
  const rater = raterName();
  if (!rater) return nameForm();
  const task = query.task === "answer" ? "answer" : "ask";
  const [work, progress] = [region(offer), region(tally)];
  let player;

  async function offer() {
    const { subject, split } = await get("/annotation/next", { rater, task });
    player?.close();
    if (!subject) return empty(...NOTHING_LEFT[task]);
    const save = async (path, more) => {
      await send("POST", `/annotation/${path}`, { rater, subject, ...more });
      work.show(offer);
      progress.show(tally);
    };
    // Without sound, since a question must be about what is seen.
    player = new Player(subject.video_id, { clip: subject, plays: true, sound: "none", signal });
    return h("div.workspace", h("div", player.element), sheet(subject, split, save));
  }

  const link = ([name, label]) =>
    h("a", { href: here({ task: name }), "aria-current": name === task && "page" }, label);
  const tasks = h("nav.choice", { "aria-label": "Task" }, Object.entries(TASKS).map(link));
  return [heading("Annotate", signature(), tasks), h("div.stack", work, progress)];
}

function sheet(subject, split, save) {
  const text = (attributes) =>
    h("input", { required: true, dir: "auto", maxlength: 2000, ...attributes });
  const submit = ({ question, answer, confidence, needs_no_video }) => {
    const reply = { answer, confidence, needs_no_video: Boolean(needs_no_video) };
    return save(subject.text ? "answers" : "questions", { question, reply });
  };
  const question = subject.text
    ? h("blockquote", { dir: "auto" }, subject.text)
    : field(
        "Your question",
        text({ name: "question", "data-focus": true }),
        "About an object or the scene. It should need the video.",
      );
  const answer = text({ name: "answer", "data-focus": Boolean(subject.text) });
  const skip = () => element.attempt(() => save("skips"));
  const element = form(
    "form.panel.stack",
    submit,
    h("div.tags", tag(`${number(subject.end - subject.start)} s`), tag(`${split} split`)),
    question,
    field("Your answer", answer, "Four words at most. Other annotators do not see it."),
    h(
      "div.field",
      h("span", "How sure are you?"),
      choice("confidence", "Confidence", CONFIDENCES, "sure"),
    ),
    subject.text && checkbox("This can be answered without the video", { name: "needs_no_video" }),
    h(
      "div.actions",
      h("button.primary", "Save", h("kbd", "Enter")),
      h("button", { type: "button", onclick: skip }, "Skip"),
    ),
  );
  return element;
}

async function tally() {
  const { questions, finished_by_split } = await get("/annotation");
  const splits = Object.entries(finished_by_split).map(
    ([split, count]) => `${number(count)} ${split}`,
  );
  const commands = ["eval vqa CORPUS", "export CORPUS ivqa OUT"].map((text) =>
    h("code", `narravid ${text}`),
  );
  return [
    h(
      "div.figures",
      figure("Finished", number(questions.finished), splits.join(", ") || "five answers each"),
      figure("Open", number(questions.open), "need more answers"),
      figure("Need no video", number(questions.needs_no_video), "dropped"),
      figure("Too unsure", number(questions.unsure), "dropped"),
    ),
    h(
      "p.muted.footnote",
      "Finished questions are a benchmark for ",
      commands[0],
      " and ",
      commands[1],
      ".",
    ),
  ];
}
