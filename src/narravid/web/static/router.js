// The address holds the state. A view is a function from the address to its elements.

import { address } from "./api.js";
import { region } from "./parts/states.js";

const main = document.querySelector("main");
let routes = [];
let leaving = new AbortController();

export function startRouter(table) {
  routes = table;
  addEventListener("popstate", render);
  document.addEventListener("click", followLink);
  render();
}

export function go(url) {
  history.pushState(null, "", url);
  scrollTo(0, 0);
  render();
}

/** This address with other values in its query. */
export function here(changes) {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  return address(location.pathname, { ...query, ...changes });
}

/** Note in the address something that the view already shows. */
export function remember(changes) {
  history.replaceState(null, "", here(changes));
}

export function render() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [pattern, view] = routes.find(([pattern]) => pattern.test(location.pathname));
  const id = pattern.exec(location.pathname)[1] ?? "";
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const section = `/${location.pathname.split("/")[1]}`;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.pathname === section ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · narravid`;
  }
  main.replaceChildren(region(() => view({ id: decodeURIComponent(id), query, signal })));
  main.focus({ preventScroll: true });
}

function followLink(event) {
  const link = event.target.closest("a");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    go(link.href);
  }
}
