import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { failure, loading } from "./states.js";

/**
 * A list with its pager. `load({ offset, limit })` gives a page as the API does.
 * Its `turnTo(offset)` method shows another page or, without an offset, refreshes this one.
 */
export function pagedList({ load, render, whenEmpty, limit = 24, offset = 0, onTurn }) {
  const [list, place] = [h("div", loading()), h("span.muted", { role: "status" })];
  const [previous, next] = [button("Previous", -limit), button("Next", limit)];
  const pager = h("nav.pager", { "aria-label": "Pages", hidden: true }, previous, place, next);
  const element = h("div.paged", list, pager);
  let shown, latest;

  element.turnTo = async (wanted = offset) => {
    const own = (latest = Symbol());
    offset = Math.max(0, wanted);
    const page = await Promise.resolve(load({ offset, limit })).catch((error) => ({ error }));
    if (own !== latest) return;
    if (offset && page.items?.length === 0) return element.turnTo(0);
    // An unchanged page keeps its focus, and what it is playing.
    if (page.error || shown !== JSON.stringify(page)) show(page);
    shown = JSON.stringify(page);
  };

  function show({ items, total, has_more, error }) {
    if (error)
      return fill(
        list,
        failure(error, () => element.turnTo()),
      );
    const last = offset + items.length;
    const isLast = !(has_more ?? last < total);
    fill(list, items.length ? render(items) : whenEmpty());
    fill(place, `${number(offset + 1)}–${number(last)}`, total && ` of ${number(total)}`);
    // Not `disabled`, which would drop the keyboard's focus.
    previous.ariaDisabled = String(!offset);
    next.ariaDisabled = String(isLast);
    pager.hidden = !offset && isLast;
  }

  function button(label, step) {
    const onclick = async ({ currentTarget }) => {
      if (currentTarget.ariaDisabled === "true") return;
      await element.turnTo(offset + step);
      onTurn?.(offset);
      list.scrollIntoView({ block: "nearest" });
    };
    return h("button", { type: "button", onclick }, label);
  }

  element.turnTo();
  return element;
}
