// Numbers, times and the library's names, as people read them.

export function number(value, decimals = 0) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en", digits);
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(value) {
  return `${number(value)}%`;
}

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const pad = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export function span({ start, end }) {
  return `${clock(start)}–${clock(end)}`;
}

export function length(hours) {
  if (hours >= 1) return `${number(hours, hours < 100 ? 1 : 0)} h`;
  return hours >= 1 / 60 ? `${number(hours * 60)} min` : `${number(hours * 3600)} s`;
}

/** "answer_not_visible" is "Answer not visible". */
export function words(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function language(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}
