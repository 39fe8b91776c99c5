// Which view shows which address.

import { startRouter } from "./router.js";
import { annotateView } from "./views/annotate.js";
import { auditsView } from "./views/audits.js";
import { findingsView } from "./views/findings.js";
import { overviewView } from "./views/overview.js";
import { ratingView } from "./views/rating.js";
import { searchView } from "./views/search.js";
import { videoView } from "./views/video.js";
import { videosView } from "./views/videos.js";

startRouter([
  [/^\/$/, searchView],
  [/^\/videos$/, videosView],
  [/^\/videos\/([^/]+)$/, videoView],
  [/^\/overview$/, overviewView],
  [/^\/audits$/, auditsView],
  [/^\/audits\/([^/]+)$/, ratingView],
  [/^\/audits\/([^/]+)\/findings$/, findingsView],
  [/^\/annotate$/, annotateView],
]);
