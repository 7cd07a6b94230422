// The editor for the zone and the excluded areas. A box is [x0, y0, x1, y1], in fractions.

import { createButton, createElement, findElement } from "./common.js";

const WHOLE_FRAME = [0, 0, 1, 1];
const NEW_EXCLUSION = [0.4, 0.4, 0.6, 0.6];
const MIN_SIDE = 0.02;
const EDGES = ["left", "top", "right", "bottom"];
const HINT = "Drag over the image, or type the left, top, right and bottom edges in percent.";

const dialog = findElement("areas");
const form = dialog.querySelector("form");
const canvas = findElement("canvas");
const message = findElement("areas-message");
const [image, overlay] = canvas.children;
let boxes = []; // the zone, then the exclusions

const formatName = (index) => (index ? `Ignore ${index}` : "Zone");

/** Open the editor. `saveAreas` receives the result, and throws if it is refused. */
export function openAreas({ zone, exclusions }, saveAreas) {
  message.textContent = HINT;
  canvas.hidden = false;
  image.src = `frame?time=${Date.now()}`;
  updateBoxes(structuredClone([zone, ...exclusions]));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.inert) return;
    form.inert = true;
    try {
      await saveAreas({ zone: boxes[0], exclusions: boxes.slice(1) });
      dialog.close();
    } catch (error) {
      message.textContent = error.message;
    }
    form.inert = false;
  };
  dialog.showModal();
}

function updateBoxes(newBoxes) {
  boxes = newBoxes;
  drawBoxes(boxes);
  findElement("area-list").replaceChildren(...boxes.map(createRow));
}

function drawBoxes(drawnBoxes) {
  const elements = drawnBoxes.map(([x0, y0, x1, y1], index) => {
    const className = index ? "exclusion" : "zone";
    const element = createElement("span", { className }, formatName(index));
    element.style.inset = [y0, 1 - x1, 1 - y1, x0].map((value) => `${100 * value}%`).join(" ");
    return element;
  });
  overlay.replaceChildren(...elements);
}

function createRow(box, index) {
  const inputs = EDGES.map((edge, edgeIndex) =>
    createElement("input", {
      type: "number",
      min: 0,
      max: 100,
      required: true,
      value: Math.round(100 * box[edgeIndex]),
      ariaLabel: `${formatName(index)}, ${edge} edge in percent`,
      oninput: ({ target }) => {
        box[edgeIndex] = target.value / 100;
        drawBoxes(boxes);
      },
    }),
  );
  const button = index
    ? createButton("Remove", () => updateBoxes(boxes.toSpliced(index, 1)))
    : createButton("Reset", () => updateBoxes(boxes.with(0, [...WHOLE_FRAME])));
  const name = createElement("strong", {}, formatName(index));
  return createElement("li", {}, name, ...inputs, button);
}

function locatePointer({ clientX, clientY }) {
  const { left, top, width, height } = image.getBoundingClientRect();
  const fractions = [(clientX - left) / width, (clientY - top) / height];
  return fractions.map((value) => Math.round(100 * Math.min(Math.max(value, 0), 1)) / 100);
}

canvas.onpointerdown = (startEvent) => {
  const [startX, startY] = locatePointer(startEvent);
  const includeDraggedBox = (event) => {
    const [x, y] = locatePointer(event);
    const box = [
      Math.min(x, startX),
      Math.min(y, startY),
      Math.max(x, startX),
      Math.max(y, startY),
    ];
    if (Math.min(box[2] - box[0], box[3] - box[1]) <= MIN_SIDE) return boxes;
    return form.elements.mode.value === "zone" ? boxes.with(0, box) : [...boxes, box];
  };
  canvas.setPointerCapture(startEvent.pointerId);
  canvas.onpointermove = (event) => drawBoxes(includeDraggedBox(event));
  canvas.onpointerup = (event) => updateBoxes(includeDraggedBox(event));
};

canvas.onlostpointercapture = () => {
  canvas.onpointermove = canvas.onpointerup = null;
  drawBoxes(boxes);
};

image.onerror = () => {
  canvas.hidden = true;
  message.textContent = "There is no frame to draw on until catlr watch has received one.";
};
findElement("add-exclusion").onclick = () => updateBoxes([...boxes, [...NEW_EXCLUSION]]);
findElement("close-areas").onclick = () => dialog.close();
