import { svg } from "../dom.js";

const SPEAKER = "M4 9.5v5h3.5l4.5 4v-13l-4.5 4z";
const PATHS = {
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 6h2v12h-2zM14.5 6h2v12h-2z",
  sound: `${SPEAKER}M16 9a4 4 0 0 1 0 6M18.5 6.5a8 8 0 0 1 0 11`,
  muted: `${SPEAKER}M16 9.5l5 5M21 9.5l-5 5`,
  enlarge: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  film: "M4 5h16v14H4zM8 5v14M16 5v14M4 12h4M16 12h4",
};

export function icon(name) {
  const box = { viewBox: "0 0 24 24", "aria-hidden": "true", "data-icon": name };
  return svg("svg.icon", box, svg("path", { d: PATHS[name] }));
}
