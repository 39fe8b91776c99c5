// Calls of the JSON API. A failure is an Error whose message says what to do.

const LARGEST_PAGE = 1000;

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The path of a video's view, and of its records under /api. */
export function videoPath(id) {
  return `/videos/${encodeURIComponent(id)}`;
}

export function get(path, query) {
  return call(address(path, query));
}

export function send(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method, headers, body: JSON.stringify(body) });
}

/** The items of all the pages of a list. */
export async function getAll(path, query) {
  const items = [];
  for (;;) {
    const page = await get(path, { ...query, offset: items.length, limit: LARGEST_PAGE });
    items.push(...page.items);
    if (items.length >= page.total) return items;
  }
}

/** Have the server make a file, without fetching it. */
export function prepare(path, signal) {
  return call(path, { headers: { Range: "bytes=0-0" }, signal });
}

async function call(path, options) {
  const response = await fetch(`/api${path}`, options).catch(() => {
    throw new Error("The server does not answer. Check that narravid serve is still running.");
  });
  const isJson = response.headers.get("Content-Type") === "application/json";
  const body = isJson && response.status !== 204 ? await response.json() : null;
  if (response.ok) return body;
  const reason = body?.detail ?? "the server failed. Its terminal says why";
  throw new Error(reason[0].toUpperCase() + reason.slice(1) + (/[.?]$/.test(reason) ? "" : "."));
}
