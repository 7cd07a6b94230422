// Captures frames while a class's button is held, and hands each to the store.
import { decodeBase64 } from "./base64.js";
import { buildCameraHtml, openCamera } from "./camera.js";
import { createCleanup, getOrCreateInstance } from "./component.js";
import { subscribe } from "./sync.js";
import { describePendingFiles, sendFiles } from "./uploads.js";

const CAPTURE_INTERVAL_MS = 200;
const HTML = `<div class="capture">
    ${buildCameraHtml(`<div class="overlay" data-part="overlay" hidden></div>`)}
    <div class="row"><button data-part="hold1"></button><button data-part="hold0"></button></div>
    <p data-part="status" role="status"></p>
  </div>`;

/** The mounted instance, whose camera sampler.js shares. */
export let activeCapture;

function createCapture(parts) {
  const camera = openCamera(parts);
  const buttons = [parts.hold0, parts.hold1];
  let destinations; // by label
  let recording; // { destination, timer, count }, while a button is held

  function setOverlay(text) {
    Object.assign(parts.overlay, { hidden: !text, textContent: text });
  }

  function appendFrame() {
    const url = camera.captureFrame();
    if (!url) return;
    sendFiles([{ name: "", blob: new Blob([decodeBase64(url.split(",")[1])]) }], recording);
    setOverlay(`${++recording.count} taken`);
  }

  // The class is fixed here, because the focus may be on the other button when the key is released.
  function startRecording(label) {
    if (recording) return;
    const timer = setInterval(appendFrame, CAPTURE_INTERVAL_MS);
    recording = { destination: destinations[label], timer, count: 0 };
    appendFrame();
  }

  function stopRecording() {
    if (!recording) return;
    clearInterval(recording.timer);
    recording = undefined;
    setOverlay("");
  }

  for (const [label, button] of buttons.entries()) {
    button.style.touchAction = "none";
    button.oncontextmenu = (event) => event.preventDefault(); // a long press on a phone
    button.onpointerdown = () => {
      button.focus(); // first, because the other button's blur would stop this recording
      startRecording(label);
    };
    button.onkeydown = ({ key, repeat }) => {
      if ((key === " " || key === "Enter") && !repeat) startRecording(label);
    };
    button.onpointerup = button.onpointerleave = button.onkeyup = button.onblur = stopRecording;
  }
  subscribe(parts.status, (store) => {
    parts.status.textContent = describePendingFiles(store, { target: "capture" });
  });

  return {
    /** Return a frame as `captureFrame` does, or null while recording. */
    sampleFrame: () => (recording ? null : camera.captureFrame()),
    showAnswer: (text) => recording || setOverlay(text),
    update({ classes, classIds, projectId }) {
      destinations = classIds.map((id) => ({
        target: "capture",
        project_id: projectId,
        class_id: id,
      }));
      for (const [label, name] of classes.entries())
        buttons[label].textContent = `Hold for “${name}”`;
    },
    close() {
      stopRecording();
      camera.close();
    },
  };
}

export default function renderCapture({ parentElement, data }) {
  activeCapture = getOrCreateInstance(parentElement, HTML, createCapture);
  activeCapture.update(data);
  return createCleanup(parentElement, activeCapture.close);
}
