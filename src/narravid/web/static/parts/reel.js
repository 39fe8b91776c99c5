// A video element on the corpus's timeline, whether it plays the file or its converted parts.

import { get, prepare, videoPath } from "../api.js";
import { h } from "../dom.js";

/**
 * Reports through `onState`: "loading", "converting", "ready", or an Error.
 * Given a subject's `footage`, it plays no other video that has come to have the id.
 */
export class Reel {
  video = h("video", { playsinline: true, preload: "auto" });
  duration = 0;
  #path;
  #footage;
  #plan;
  #onState;
  #part = null;
  // Lets the server drop the conversions that a seek has made needless.
  #wish = new AbortController();
  // Where to go, and whether to play, once what is loading has arrived.
  #awaited = { time: 0, plays: false };

  constructor(id, footage, onState) {
    this.#path = videoPath(id);
    this.#footage = footage;
    this.#onState = onState;
    this.video.onloadedmetadata = () => this.#arrive();
    this.video.onerror = () => this.#fail();
    this.video.onended = () => this.#hasNextPart && this.#load(this.#startOf(this.#part + 1), true);
  }

  async open(time, plays) {
    this.#awaited = { time, plays };
    this.#onState("loading");
    try {
      this.#plan = await get(`${this.#path}/playback`, { footage: this.#footage });
    } catch (error) {
      return this.#onState(error);
    }
    this.duration = this.#plan.duration;
    if (this.#awaited) this.#load(this.#awaited.time, this.#awaited.plays);
  }

  close() {
    this.#wish.abort();
    this.#awaited = this.#part = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  get time() {
    return this.#awaited?.time ?? this.#startOf(this.#part) + this.video.currentTime;
  }

  set time(time) {
    time = Math.max(0, Math.min(time, this.duration || time));
    if (this.#plan && this.#partAt(time) !== this.#part) this.#load(time, this.plays);
    else if (this.#awaited) this.#awaited.time = time;
    else this.video.currentTime = time - this.#startOf(this.#part);
  }

  get plays() {
    return this.#awaited?.plays ?? !this.video.paused;
  }

  set plays(plays) {
    if (this.#awaited) this.#awaited.plays = plays;
    // A browser may refuse to start by itself. The play button is then still there.
    else if (plays) this.video.play().catch(() => {});
    else this.video.pause();
  }

  async #load(time, plays) {
    const part = (this.#part = this.#partAt(time));
    const path = `${this.#path}/${this.#plan.is_direct ? "file" : `parts/${part}`}`;
    this.#awaited = { time, plays };
    if (!this.#plan.is_direct) {
      this.video.pause();
      this.#onState("converting");
      this.#wish.abort();
      const { signal } = (this.#wish = new AbortController());
      const error = await prepare(path, signal).catch((error) => error);
      if (signal.aborted) return;
      if (error) return this.#onState(error);
    }
    this.video.src = `/api${path}`;
  }

  #arrive() {
    // With a codec that it lacks, a browser may play the sound alone.
    if (!this.video.videoWidth) return this.#fail();
    const isOutdated = !this.#plan.is_direct && !this.video.src.endsWith(`/${this.#part}`);
    if (!this.#awaited || isOutdated) return;
    const { time, plays } = this.#awaited;
    this.#awaited = null;
    Object.assign(this, { time, plays });
    this.#onState("ready");
    if (this.#hasNextPart)
      prepare(`${this.#path}/parts/${this.#part + 1}`, this.#wish.signal).catch(() => {});
  }

  #fail() {
    if (this.#part === null) return;
    if (!this.#plan.is_direct) {
      return this.#onState(new Error("This browser cannot play H.264. Try another browser."));
    }
    const { time, plays } = this;
    this.#plan.is_direct = false;
    this.#load(time, plays);
  }

  get #hasNextPart() {
    return !this.#plan.is_direct && this.#part + 1 < this.#plan.parts;
  }

  #partAt(time) {
    const { is_direct, parts, part_seconds } = this.#plan;
    return is_direct ? 0 : Math.min(parts - 1, Math.floor(time / part_seconds));
  }

  #startOf(part) {
    return part ? part * this.#plan.part_seconds : 0;
  }
}
