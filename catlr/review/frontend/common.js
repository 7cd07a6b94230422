// Elements, text and requests that the page's modules share.

export const NOT_CAT = "not cat";
export const UNKNOWN = "unknown";
const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
});

export const findElement = (id) => document.getElementById(id);

/** Return a new element. Strings among `children` stay text. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** Return a click handler that ignores the second click, whose target may have changed by then. */
export const ignoreDoubleClick = (handler) => (event) => event.detail > 1 || handler();

export function createButton(text, handleClick, properties = {}) {
  const onclick = ignoreDoubleClick(handleClick);
  return createElement("button", { type: "button", onclick, ...properties }, text);
}

export function formatLabel(label) {
  if (label === NOT_CAT) return "Not a cat";
  return label === UNKNOWN ? "Stranger" : label;
}

export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const formatDay = (day) => DAY_FORMAT.format(new Date(`${day}T12:00`));

/** Return an ISO time as the camera's clock showed it, with its date unless that is `day`. */
export const formatTime = (time, day) =>
  `${time.startsWith(day) ? "" : `${formatDay(time.slice(0, 10))}, `}${time.slice(11, 19)}`;

/** GET `path`, or POST `body` to it, and return the reply. Throws a message for the user. */
export async function requestJson(path, body) {
  const headers = { "Content-Type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const reply = await fetch(path, options)
    .then((response) => response.json())
    .catch(() => ({ error: "catlr review does not answer. Check that it is running." }));
  if (reply.error) throw new Error(reply.error);
  return reply;
}
