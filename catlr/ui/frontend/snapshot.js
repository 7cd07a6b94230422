// Takes one frame from the webcam, and hands it to the store.
import { decodeBase64 } from "./base64.js";
import { buildCameraHtml, openCamera } from "./camera.js";
import { createCleanup, getOrCreateInstance } from "./component.js";
import { subscribe } from "./sync.js";
import { describePendingFiles, sendFiles } from "./uploads.js";

const DESTINATION = { target: "snapshot" };
const HTML = `${buildCameraHtml("")}
  <div class="row"><button data-part="shutter">Take Photo</button></div>
  <p data-part="status" role="status"></p>`;

function createSnapshot(parts) {
  const camera = openCamera(parts);
  parts.shutter.onclick = () => {
    const url = camera.captureFrame();
    if (!url) {
      parts.status.textContent = "The camera shows no image yet.";
      return;
    }
    const blob = new Blob([decodeBase64(url.split(",")[1])]);
    sendFiles([{ name: "", blob }], { destination: DESTINATION });
  };
  subscribe(parts.status, (store) => {
    parts.status.textContent = describePendingFiles(store, DESTINATION);
  });
  return camera;
}

export default function renderSnapshot({ parentElement }) {
  const camera = getOrCreateInstance(parentElement, HTML, createSnapshot);
  return createCleanup(parentElement, camera.close);
}
