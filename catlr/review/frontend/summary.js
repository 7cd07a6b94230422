// The parts above the visits: the status, the chart and the gaps.

import { createElement, findElement, formatCount, formatLabel, formatTime } from "./common.js";

const HOURS_PER_TICK = 3;
const MIN_BAR_FRACTION = 0.12; // one visit stays visible beside hundreds
const OVERRIDDEN = {
  "--model": "“Not a cat”",
  "--identify": "the names",
  "--zone": "the zone",
};

export function renderStatus(view) {
  const names = new Intl.ListFormat("en").format(view.watch_names);
  const sentences = [view.is_watching ? "Watching now." : "Not watching now."];
  if (view.is_watching) {
    if (names) sentences.push(`It knows ${names}.`);
    for (const option of view.overrides)
      sentences.push(`It runs with ${option}, so it ignores ${OVERRIDDEN[option]} from this page.`);
  }
  if (view.training_error) sentences.push(`Learning failed: ${view.training_error}`);
  else if (view.is_training) sentences.push("Learning from your labels…");
  findElement("title").textContent = view.title;
  findElement("status").textContent = sentences.join(" ");
  document.title = `${view.title} · catlr review`;
}

/** Draw one row of 24 bars for each cat, as a table so that a screen reader can read it. */
export function renderChart({ counts }) {
  const maxCount = Math.max(...counts.flatMap(([, row]) => row));
  const ticks = Array.from({ length: 24 / HOURS_PER_TICK }, (_, index) =>
    createElement("th", { scope: "col", colSpan: HOURS_PER_TICK }, `${index * HOURS_PER_TICK}h`),
  );
  const rows = counts.map(([label, row]) => {
    const cells = row.map((count, hour) => {
      const title = `${formatCount(count, "visit")} from ${hour}:00`;
      const cell = createElement("td", { title }, count && createElement("span", {}, title));
      const fraction = count && Math.max(count / maxCount, MIN_BAR_FRACTION);
      cell.style.setProperty("--fraction", fraction);
      return cell;
    });
    const total = row.reduce((sum, count) => sum + count).toLocaleString("en");
    const heading = createElement("th", { scope: "row" }, `${formatLabel(label)} (${total})`);
    return createElement("tr", {}, heading, ...cells);
  });
  const header = createElement("tr", {}, createElement("th", {}, "Visits"), ...ticks);
  const parts = [createElement("thead", {}, header), createElement("tbody", {}, ...rows)];
  findElement("chart").replaceChildren(rows.length ? createElement("table", {}, ...parts) : "");
}

export function renderGaps({ gaps, gap_count: count, day }) {
  const details = findElement("gaps");
  const suffix = count > gaps.length ? `; the latest ${gaps.length} are listed` : "";
  details.hidden = !count;
  details.firstElementChild.textContent = `${formatCount(count, "gap")} when nothing was watched${suffix}`;
  details.lastElementChild.replaceChildren(
    ...gaps.map(({ start, end, reason }) => {
      const period = `${formatTime(start, day)} to ${end ? formatTime(end, day) : "now"}`;
      return createElement("li", {}, period, reason && `: ${reason}`);
    }),
  );
}
