// A button that requests a file (see downloads.py), and saves it from a Blob.
import { getOrCreateInstance } from "./component.js";
import { createElement } from "./dom.js";
import { downloadHandlers, receiveReply } from "./sync.js";

const HTML = `<div class="download">
  <button type="button" data-part="button">
    <svg viewBox="0 0 16 16" aria-hidden="true"><path d="M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10"/></svg>
    <span data-part="label"></span>
  </button>
  <span role="status" data-part="status"></span>
</div>`;
const BLOB_LIFETIME = 60_000; // ms: the browser reads the Blob some time after the click
const FIRST_TIMEOUT = 3000; // ms; it doubles with each retry, to allow for slow links

const downloaders = new Map(); // by widget key, so that a transfer outlasts a remount

function saveBlob(blob, fileName) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME);
}

function createDownloader() {
  let component, parts; // of the latest render
  let request = null; // { id, attempt }
  let timer;

  function setRequest(newRequest, message) {
    if (newRequest?.id !== request?.id) downloadHandlers.delete(request?.id);
    request = newRequest;
    parts.status.textContent = message;
    clearTimeout(timer);
    if (request) timer = setTimeout(retryRequest, FIRST_TIMEOUT * 2 ** request.attempt);
    component.setStateValue("request", request);
  }

  function startRequest() {
    setRequest({ id: String(Math.random()), attempt: 0 }, "Preparing…");
    downloadHandlers.set(request.id, (bytes) => {
      saveBlob(new Blob([bytes], { type: "application/octet-stream" }), component.data.fileName);
      setRequest(null, "");
    });
  }

  function retryRequest() {
    if (parts.button.isConnected)
      setRequest({ ...request, attempt: request.attempt + 1 }, "Preparing…");
  }

  return function update(newComponent) {
    component = newComponent;
    const { label, reply, failure } = component.data;
    parts = getOrCreateInstance(component.parentElement, HTML, (newParts) => newParts);
    parts.label.textContent = label;
    parts.button.onclick = startRequest;
    if (reply) receiveReply(reply);
    if (failure && failure.id === request?.id) setRequest(null, failure.message);
  };
}

export default function renderDownload(component) {
  const { key } = component.data; // component.key changes with each mount
  if (!downloaders.has(key)) downloaders.set(key, createDownloader());
  downloaders.get(key)(component);
}
