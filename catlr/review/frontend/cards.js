// One visit's card, and the player that it opens.

import {
  createButton,
  createElement,
  findElement,
  formatLabel,
  formatTime,
  NOT_CAT,
  UNKNOWN,
} from "./common.js";

/** Return one button for each label. `key` makes their ids unique, so that focus can be restored. */
export function createLabelButtons(names, key, applyLabel, currentLabel) {
  return [...names, ...(names.length ? [UNKNOWN] : []), NOT_CAT].map((label) => {
    const properties = { id: `${key}:label:${label}` };
    if (currentLabel !== undefined) properties.ariaPressed = String(label === currentLabel);
    return createButton(formatLabel(label), () => applyLabel(label), properties);
  });
}

export function createCard(visit, view, { isSelected, selectVisit, labelVisits, startNaming }) {
  const time = formatTime(visit.time, view.day);
  const title = `${formatLabel(visit.label)} at ${time}`;
  const checkbox = createElement("input", {
    type: "checkbox",
    id: `${visit.id}:select`,
    checked: isSelected,
    ariaLabel: `Select ${title}`,
    onchange: () => selectVisit(visit.id, checkbox.checked),
  });
  // The snapshot's name is in the address because it changes when the visit ends.
  const query = new URLSearchParams({ visit: visit.id, snapshot: visit.snapshot });
  const image = visit.snapshot
    ? createElement("img", { loading: "lazy", src: `thumbnail?${query}`, alt: "" })
    : createElement("small", {}, "Image deleted");
  const duration = visit.duration !== null && formatDuration(visit.duration);
  const caption = createElement(
    "p",
    {},
    createElement("strong", {}, formatLabel(visit.label)),
    visit.is_labelled && " ✓",
    createElement("small", {}, [time, duration, visit.file].filter(Boolean).join(" · ")),
  );
  const action = visit.clip ? "Play" : "View";
  const properties = { id: `${visit.id}:open`, ariaLabel: `${action} ${title}` };
  const opener = createButton(action, () => openPlayer(visit, title), properties);
  const applyLabel = (label) => labelVisits([visit.id], label);
  const buttons = [
    ...createLabelButtons(view.names, visit.id, applyLabel, visit.is_labelled ? visit.label : null),
    createButton("Name…", () => startNaming(visit.id), { id: `${visit.id}:name` }),
  ];
  return createElement(
    "li",
    {},
    createElement("label", { className: "thumbnail" }, checkbox, image),
    createElement(
      "div",
      { className: "caption" },
      caption,
      (visit.clip || visit.snapshot) && opener,
    ),
    createElement("div", { className: "row labels", role: "group", ariaLabel: title }, ...buttons),
  );
}

function formatDuration(seconds) {
  return seconds < 120
    ? `${Math.max(Math.round(seconds), 1)} s`
    : `${Math.round(seconds / 60)} min`;
}

function openPlayer(visit, title) {
  const [dialog, container] = [findElement("player"), findElement("player-media")];
  const image = createElement("img", { alt: title });
  const showImage = () => {
    image.src = `media/${visit.snapshot}`;
    container.replaceChildren(image);
  };
  if (visit.clip) {
    const flags = { controls: true, autoplay: true, muted: true, playsInline: true };
    const src = `media/${visit.clip}`;
    container.replaceChildren(createElement("video", { ...flags, src, onerror: showImage }));
  } else showImage();
  findElement("player-title").textContent = title;
  dialog.onclose = () => container.replaceChildren();
  dialog.showModal();
}
