import { get, videoPath } from "../../api.js";
import { h } from "../../dom.js";
import { number, words } from "../../format.js";
import { tag } from "../../parts/cards.js";
import { checkbox } from "../../parts/forms.js";
import { pagedList } from "../../parts/paging.js";
import { empty } from "../../parts/states.js";
import { timedRow } from "./rows.js";

export function tripletsTab(id, jump) {
  let withRejected = false;
  const list = pagedList({
    load: async (page) => ({
      withRejected,
      ...(await get(`${videoPath(id)}/triplets`, { with_rejected: withRejected, ...page })),
    }),
    render: (triplets) =>
      h(
        "ol.rows",
        triplets.map((each) => timedRow(each.start, jump, describe(each))),
      ),
    whenEmpty: () =>
      withRejected
        ? empty(
            "No triplets",
            "They are written from English narration, by a build that does not skip qa.",
          )
        : empty("No triplet was kept", "Show the rejected ones to see why."),
    limit: 50,
  });
  const onchange = ({ target }) => {
    withRejected = target.checked;
    list.turnTo(0);
  };
  return h("div.tab", checkbox("Show rejected triplets", { onchange }), list);
}

function describe({ question, answer, rejection, scores }) {
  const figures = Object.entries(scores).map(
    ([name, value]) => `${words(name)} ${number(value, 2)}`,
  );
  return [
    h("span.line", question),
    h("span.line", h("strong", answer), " ", rejection && tag(words(rejection), "bad")),
    h("small.line", figures.join(" · ")),
  ];
}
