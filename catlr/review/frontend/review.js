// The page's state and controls. The day and the filters are in the address, so Back works.

import { openAreas } from "./areas.js";
import { createCard, createLabelButtons } from "./cards.js";
import {
  createButton,
  findElement,
  formatCount,
  formatDay,
  formatLabel,
  ignoreDoubleClick,
  requestJson,
} from "./common.js";
import { renderChart, renderGaps, renderStatus } from "./summary.js";

const PAGE_SIZE = 60;
const POLL_INTERVAL = 2000; // milliseconds
const ALL_DAYS = "all";

const selectedIds = new Set();
const renderedInputs = new Map(); // JSON by function, to leave unchanged parts alone
const errors = { view: "", edit: "" };
let view = null;
let limit = PAGE_SIZE;
let requestCount = 0;

const readQuery = () => new URLSearchParams(location.search);

async function refreshView() {
  const [query, requestNumber] = [readQuery(), ++requestCount];
  query.set("limit", limit);
  try {
    const reply = await requestJson(`view?${query}`);
    if (requestNumber !== requestCount) return; // a later request supersedes it
    [view, errors.view] = [reply, ""];
    renderPage();
  } catch (error) {
    errors.view = error.message;
  }
  findElement("error").textContent = errors.view || errors.edit;
}

async function pollView() {
  if (!document.hidden || !view) await refreshView();
  setTimeout(pollView, POLL_INTERVAL);
}

function showAddress() {
  limit = PAGE_SIZE;
  errors.edit = "";
  selectedIds.clear();
  refreshView();
}

function setQuery(key, value) {
  const query = readQuery();
  if (value) query.set(key, value);
  else query.delete(key);
  history.pushState(null, "", `?${query}`);
  showAddress();
}

async function sendEdit(path, body) {
  errors.edit = await requestJson(path, body).then(
    () => "",
    (error) => error.message,
  );
  if (!errors.edit && body.visit_ids) {
    for (const id of body.visit_ids) selectedIds.delete(id);
    if (!selectedIds.size) findElement("name").value = "";
  }
  await refreshView();
}

const labelVisits = (ids, label) => sendEdit("labels", { visit_ids: ids, label });

function selectVisits(ids, isSelected) {
  for (const id of ids) {
    selectedIds[isSelected ? "add" : "delete"](id);
    const checkbox = findElement(`${id}:select`);
    if (checkbox) checkbox.checked = isSelected;
  }
  renderPage();
}

function renderPage() {
  const focusedId = document.activeElement.id;
  const { day, days, counts, names, visits, gaps } = view;
  renderStatus(view);
  renderChanged(renderFilters, [day, days, counts, location.search]);
  renderChanged(renderChart, counts);
  renderChanged(renderGaps, [day, gaps]);
  renderChanged(renderVisits, [day, names, visits, view.visit_count]);
  renderChanged(renderFooter, [[...selectedIds], names, visits, view.last_edit]);
  if (focusedId && document.activeElement.id !== focusedId)
    findElement(focusedId)?.focus({ preventScroll: true });
}

function renderChanged(render, inputs) {
  const json = JSON.stringify(inputs);
  if (renderedInputs.get(render) !== json) render(view);
  renderedInputs.set(render, json);
}

function fillSelect(id, options, value) {
  findElement(id).replaceChildren(...options.map(([key, text]) => new Option(text, key)));
  findElement(id).value = value;
  findElement(id).onchange = ({ target }) => setQuery(id, target.value);
}

function renderFilters({ day, days, counts }) {
  const query = readQuery();
  const dates = [...new Set([...Object.keys(days), day])]
    .filter((date) => date !== ALL_DAYS)
    .sort();
  const dayOptions = dates.map((date) => [date, `${formatDay(date)} (${days[date] ?? 0})`]);
  fillSelect("day", [[ALL_DAYS, "All days"], ...dayOptions.reverse()], day);
  for (const [id, step] of [
    ["previous-day", -1],
    ["next-day", 1],
  ]) {
    const target = day !== ALL_DAYS && dates[dates.indexOf(day) + step];
    Object.assign(findElement(id), { disabled: !target, onclick: () => setQuery("day", target) });
  }
  const labels = new Set([...counts.map(([label]) => label), query.get("label")].filter(Boolean));
  const labelOptions = [...labels].map((label) => [label, formatLabel(label)]);
  fillSelect("label", [["", "All cats"], ...labelOptions], query.get("label") ?? "");
  const hours = Array.from({ length: 24 }, (_, hour) => [hour, `${hour}:00–${hour}:59`]);
  fillSelect("hour", [["", "All hours"], ...hours], query.get("hour") ?? "");
  findElement("unlabelled").checked = query.has("unlabelled");
}

function renderVisits({ visits, visit_count: count, names, days }) {
  const actions = {
    labelVisits,
    selectVisit: (id, isSelected) => selectVisits([id], isSelected),
    startNaming: (id) => {
      selectVisits([id], true);
      findElement("name").focus();
    },
  };
  findElement("visits").replaceChildren(
    ...visits.map((visit) =>
      createCard(visit, view, { ...actions, isSelected: selectedIds.has(visit.id) }),
    ),
  );
  let hint = names.length
    ? ""
    : "To teach catlr a cat, select a few of its visits and type its name.";
  if (!count) hint = Object.keys(days).length ? "No visits match." : "No visits yet.";
  findElement("hint").textContent = hint;
  const remainder = count - visits.length;
  Object.assign(findElement("show-more"), {
    hidden: !remainder,
    textContent: `Show more (${remainder.toLocaleString("en")} left)`,
  });
  Object.assign(findElement("select-all"), {
    hidden: !count,
    textContent: remainder ? `Select these ${visits.length}` : "Select all",
  });
}

function renderFooter({ names, visits, last_edit: edit }) {
  for (const { id } of visits) findElement(`${id}:select`).checked = selectedIds.has(id);
  const applyLabel = (label) => labelVisits([...selectedIds], label);
  const buttons = createLabelButtons(names, "selection", applyLabel);
  if (visits.some((visit) => visit.is_labelled && selectedIds.has(visit.id)))
    buttons.push(createButton("Remove label", () => applyLabel(null)));
  findElement("selection").hidden = !selectedIds.size;
  findElement("selection-count").textContent = `${formatCount(selectedIds.size, "visit")}:`;
  findElement("selection-labels").replaceChildren(...buttons);
  findElement("last-edit").hidden = !edit || selectedIds.size > 0;
  findElement("last-edit").firstElementChild.textContent = edit ? describeEdit(edit) : "";
}

function describeEdit({ action, label, visit_count: count }) {
  if (action === "areas") return "Saved the zone and the areas to ignore.";
  const visits = formatCount(count, "visit");
  return label ? `Labelled ${visits} “${formatLabel(label)}”.` : `Removed the label of ${visits}.`;
}

findElement("unlabelled").onchange = ({ target }) => setQuery("unlabelled", target.checked && "1");
findElement("select-all").onclick = () =>
  selectVisits(
    view.visits.map(({ id }) => id),
    true,
  );
findElement("clear-selection").onclick = () => selectVisits([...selectedIds], false);
findElement("undo").onclick = ignoreDoubleClick(() =>
  sendEdit("undo", { edit_id: view.last_edit.id }),
);
findElement("selection").onsubmit = (event) => {
  event.preventDefault();
  labelVisits([...selectedIds], findElement("name").value);
};
findElement("show-more").onclick = () => {
  limit += PAGE_SIZE;
  refreshView();
};
findElement("open-areas").onclick = () =>
  view && openAreas(view, (areas) => requestJson("areas", areas).then(refreshView));
window.onpopstate = showAddress;
pollView();
