import { h } from "../../dom.js";
import { language, length, number, percent, words } from "../../format.js";
import { bars, figure, histogram, panel } from "../../parts/charts.js";
import { noVideos } from "../videos.js";

export function charts(overview) {
  if (!overview.videos) return noVideos();
  return [
    h("div.figures", figures(overview)),
    h(
      "div.panels",
      clipLengths(overview),
      frequentAnswers(overview),
      hours(overview),
      filters(overview),
    ),
  ];
}

function figures({ videos, by_status, hours, clips, triplets }) {
  const statuses = Object.entries(by_status).filter(([, count]) => count);
  const scored = clips.visible + clips.not_visible;
  const visible = scored ? percent((100 * clips.visible) / scored) : "–";
  return [
    figure(
      "Videos",
      number(videos),
      statuses.map(([name, count]) => `${number(count)} ${name}`).join(", "),
    ),
    figure("Length", length(hours), `${length(hours / videos)} a video`),
    figure("Clips", number(clips.count), `${number(clips.per_video, 1)} a video`),
    figure("Visible clips", visible, scored ? `of ${number(scored)} scored` : "none scored yet"),
    figure("Triplets", number(triplets.kept), `${number(triplets.per_video, 1)} a video`),
  ];
}

function clipLengths({ clips, clip_lengths: counts }) {
  if (!clips.count)
    return panel("Clip lengths", "No clips yet. They come from subtitles or speech.");
  const isLast = (index) => index === counts.length - 1;
  return panel(
    "Clip lengths",
    `${number(clips.mean_seconds, 1)} s and ${number(clips.mean_words, 1)} words on average`,
    histogram(
      counts,
      (index) => (isLast(index) ? `${index} s or more` : `${index} to ${index + 1} s`),
      (index) => index % 5 === 0 && (isLast(index) ? `${index}+` : `${index} s`),
    ),
  );
}

function frequentAnswers({ triplets }) {
  if (!triplets.kept)
    return panel("Frequent answers", "No triplets yet. Build without skipping qa.");
  const summary =
    `${number(triplets.distinct_answers)} distinct, ${number(triplets.answers_over_once)} more than once. ` +
    `Questions have ${number(triplets.mean_question_words, 1)} words, ` +
    `answers ${number(triplets.mean_answer_words, 1)}.`;
  const commonest = Object.entries(triplets.commonest_answers).sort((a, b) => b[1] - a[1]);
  return panel("Frequent answers", summary, bars(commonest));
}

function hours(overview) {
  const chart = (title, groups, name, advice) => {
    const rows = Object.entries(groups).map(([group, hours]) => [name(group), hours]);
    return [h("h3", title), rows.length ? bars(rows, length) : h("p.muted", advice)];
  };
  return panel(
    "Hours",
    null,
    chart(
      "By category",
      overview.hours_by_category,
      String,
      "None. A list from narravid collect brings them.",
    ),
    chart("By language", overview.hours_by_language, language, "No narration yet."),
    chart("By split", overview.hours_by_split, words, "No video has been opened yet."),
  );
}

function filters({ videos, dropped, clips, triplets }) {
  const chart = (title, kept, reasons) => {
    const rows = Object.entries(reasons).map(([reason, count]) => [words(reason), count, "dim"]);
    return [h("h3", title), bars([["Kept", kept], ...rows])];
  };
  return panel(
    "What each filter dropped",
    null,
    chart(
      "Videos",
      Object.values(dropped).reduce((left, count) => left - count, videos),
      dropped,
    ),
    chart("Clips", clips.count - clips.not_visible, { not_visible: clips.not_visible }),
    chart("Triplets", triplets.kept, triplets.rejected),
  );
}
