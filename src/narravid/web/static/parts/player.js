// The player. Its controls are our own, since a browser's would show one part, or too much.

import { fill, h } from "../dom.js";
import { clock } from "../format.js";
import { icon } from "./icons.js";
import { Reel } from "./reel.js";
import { failure, loading } from "./states.js";

const WAITS = { loading: "Loading…", converting: "Converting this part for the browser…" };
const ARROW_SECONDS = { ArrowLeft: -5, ArrowRight: 5 };

let lastPlayed;

/**
 * With `clip`, a subject, it shows only that span. `onTime` follows the playhead.
 * `sound` is "on", "off", or "none", which cannot be turned on.
 */
export class Player {
  #reel;
  #clip;
  #onTime;
  #frame;
  #veil = h("div.veil");
  #clock = h("span.clock");
  #toggle = h("button", { type: "button", onclick: () => this.toggle() });
  #sound = h("button", { type: "button", onclick: () => this.#toggleSound() });
  #slider = h("input", {
    type: "range",
    step: "any",
    "aria-label": "Position",
    oninput: () => (this.#clock.textContent = this.#reading(this.#slider.valueAsNumber)),
    onchange: () => this.seek(this.#slider.valueAsNumber),
    onkeydown: (event) => this.#step(event),
  });

  constructor(id, { clip, at = clip?.start ?? 0, plays = false, sound = "on", onTime, signal }) {
    [this.#clip, this.#onTime] = [clip, onTime];
    this.#reel = new Reel(id, clip?.footage, (state) => this.#showState(state));
    const { video } = this.#reel;
    video.muted = sound !== "on";
    video.onclick = () => this.toggle();
    for (const name of ["play", "pause", "timeupdate", "volumechange"]) {
      video.addEventListener(name, () => this.#update());
    }
    const enlarge = h("button", { type: "button", onclick: () => this.#enlarge() });
    const controls = [this.#toggle, this.#slider, this.#clock, sound !== "none" && this.#sound];
    this.element = h(
      "div.player",
      video,
      this.#veil,
      h("div.controls", controls, label(enlarge, "Full screen", "enlarge")),
    );
    signal.addEventListener("abort", () => this.close());
    if (!signal.aborted) this.#reel.open(at, plays);
  }

  get time() {
    return this.#reel.time;
  }

  seek(time) {
    const { start = 0, end = Infinity } = this.#clip ?? {};
    this.#reel.time = Math.max(start, Math.min(time, end));
    this.#update();
  }

  playFrom(time) {
    this.seek(time);
    this.#reel.plays = true;
  }

  toggle() {
    const { start, end } = this.#span;
    if (this.#reel.plays) this.#reel.plays = false;
    else this.playFrom(end && this.time >= end - 0.1 ? start : this.time);
  }

  focus() {
    this.#toggle.focus();
  }

  close() {
    this.#onTime = null;
    this.#reel.close();
  }

  get #span() {
    return this.#clip ?? { start: 0, end: this.#reel.duration };
  }

  #update() {
    const { time, plays, video } = this.#reel;
    const { start, end } = this.#span;
    cancelAnimationFrame(this.#frame);
    if (!video.paused) {
      if (lastPlayed !== video) lastPlayed?.pause();
      lastPlayed = video;
      // The browser's own reports come too seldom to stop at a clip's end.
      if (this.#clip && time >= end) video.pause();
      else this.#frame = requestAnimationFrame(() => this.#update());
    }
    if (!this.#slider.matches(":active")) {
      Object.assign(this.#slider, { min: start, max: end, value: time });
      this.#slider.ariaValueText = this.#clock.textContent = this.#reading(time);
    }
    label(this.#toggle, ...(plays ? ["Pause", "pause"] : ["Play", "play"]));
    label(this.#sound, ...(video.muted ? ["Unmute", "muted"] : ["Mute", "sound"]));
    this.#onTime?.(time);
  }

  #reading(time) {
    const { start, end } = this.#span;
    return `${clock(Math.max(0, time - start))} / ${clock(end - start)}`;
  }

  #step(event) {
    if (!(event.key in ARROW_SECONDS)) return;
    event.preventDefault();
    this.seek(this.time + ARROW_SECONDS[event.key]);
  }

  #showState(state) {
    const retry = () => this.#reel.open(this.time, true);
    fill(
      this.#veil,
      state instanceof Error ? failure(state, retry) : WAITS[state] && loading(WAITS[state]),
    );
    this.#update();
  }

  #toggleSound() {
    this.#reel.video.muted = !this.#reel.video.muted;
  }

  #enlarge() {
    if (document.fullscreenElement) document.exitFullscreen();
    else this.element.requestFullscreen?.();
  }
}

function label(button, name, picture) {
  if (button.ariaLabel !== name) fill(button, icon(picture)).ariaLabel = name;
  return button;
}
