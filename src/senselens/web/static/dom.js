// Elements are built from nodes and never from markup, so users' text stays text.

export const byId = (id) => document.getElementById(id);

/** Children that are false or null are left out. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child != null));
  return made;
}

export const hint = (...children) => element("p", { className: "hint" }, ...children);

export function quietButton(label, onclick, properties = {}) {
  return element("button", { type: "button", className: "quiet", onclick, ...properties }, label);
}

export function table(header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return element("table", {}, element("thead", {}, line("th", header)), body);
}

/** Replace a list's items. If the keyboard was in one, it goes to the item now in that place. */
export function refill(list, items) {
  const at = [...list.children].findIndex((item) => item.contains(document.activeElement));
  const place = [...(list.children[at]?.querySelectorAll("button, input") ?? [])].indexOf(document.activeElement);
  list.replaceChildren(...items);
  if (at >= 0) (items[at] ?? items.at(-1))?.querySelectorAll("button, input")[place]?.focus();
}

/** Give a select these options, each a value, a label and perhaps properties. */
export function fill(select, options, chosen) {
  const key = JSON.stringify(options);
  if (select.filledWith !== key) {
    select.replaceChildren(...options.map(([value, label, more]) => element("option", { value, ...more }, label)));
  }
  select.filledWith = key;
  select.value = chosen;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const signed = (value, digits = 2) => value?.toFixed(digits).replace(/^-(?=.*[1-9])/, "−").replace("-", "") ?? "";

export function percent(share) {
  return share < 0.005 ? "<1%" : share > 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** `action`, once its event has not come for a moment. */
export function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 250);
  };
}
