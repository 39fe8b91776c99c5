import { send, videoPath } from "../../api.js";
import { h } from "../../dom.js";
import { span } from "../../format.js";
import { field, form } from "../../parts/forms.js";
import { empty, region } from "../../parts/states.js";
import { score, timedRow } from "./rows.js";

export function askTab(id, timeline, jump) {
  const answered = region(null, "Thinking… The first question also loads the models.");

  async function ask(question) {
    timeline.mark([]);
    const answers = await send("POST", `${videoPath(id)}/ask`, { question });
    if (!answers.length) return empty("No answer", "Ask about something that is shown or said.");
    timeline.mark([{ ...answers[0], text: answers[0].answer }]);
    const row = (answer, rank) => {
      const evidence = h("small.line", `From the ${answer.source}, ${span(answer)}`);
      const content = [h("strong", answer.answer), evidence];
      return timedRow(answer.start, jump, content, score(answer.score, "Score", rank === 0));
    };
    return [h("ol.rows", answers.map(row)), h("small", "Choose an answer to watch its evidence.")];
  }

  const rules = { required: true, maxlength: 2000, dir: "auto" };
  const question = h("input", {
    name: "question",
    placeholder: "What goes into the pan?",
    ...rules,
  });
  const asking = form(
    "form.stack",
    ({ question }) => answered.show(() => ask(question)),
    field("A question about this video", question),
    h("button.primary", "Ask"),
  );
  return h("div.tab", asking, answered);
}
