// A drop zone for files and directories, which hands them to the store.
import { getOrCreateInstance } from "./component.js";
import { createElement } from "./dom.js";
import { subscribe } from "./sync.js";
import { describePendingFiles, sendFiles } from "./uploads.js";

const HTML = `<div class="intake" data-part="zone" role="group">
    <p data-part="label"></p>
    <div class="row">
      <button data-part="filesButton"></button>
      <button data-part="directoryButton">Choose a folder</button>
    </div>
    <input data-part="input" type="file" hidden>
    <p data-part="status" role="status"></p>
  </div>`;

/** Return { name, blob } for each file at or below the dropped `entry`. */
async function listEntry(entry) {
  if (entry.isFile) {
    return [{ name: entry.fullPath.slice(1), blob: await new Promise(entry.file.bind(entry)) }];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const children = await new Promise(reader.readEntries.bind(reader)); // at most 100 a call
    if (!children.length) return files;
    files.push(...(await Promise.all(children.map(listEntry))).flat());
  }
}

function describeFile(blob) {
  return { name: blob.webkitRelativePath || blob.name, blob };
}

function createIntake({ zone, label, filesButton, directoryButton, input, status }) {
  const directoryInput = createElement("input", { type: "file", webkitdirectory: true });
  let options;

  function submitFiles(files) {
    if (files.length) sendFiles(options.isSingle ? files.slice(0, 1) : files, options);
  }

  filesButton.onclick = () => input.click();
  directoryButton.onclick = () => directoryInput.click();
  input.onchange = directoryInput.onchange = ({ target }) => {
    submitFiles(Array.from(target.files, describeFile));
    target.value = ""; // so that choosing the same file again is a change
  };
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("drop-target");
  };
  zone.ondragleave = () => zone.classList.remove("drop-target");
  zone.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("drop-target");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const listings = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? listEntry(entry) : describeFile(item.getAsFile());
    });
    submitFiles((await Promise.all(listings)).flat());
  };

  return function update(data) {
    options = data;
    zone.ariaLabel = label.textContent = data.label;
    filesButton.textContent = data.isSingle ? "Choose a file" : "Choose files";
    directoryButton.hidden = data.isSingle;
    input.multiple = !data.isSingle;
    subscribe(zone, (store) => {
      const message = describePendingFiles(store, data.destination);
      if (status.textContent !== message) status.textContent = message;
    });
  };
}

export default function renderIntake({ parentElement, data }) {
  getOrCreateInstance(parentElement, HTML, createIntake)(data);
}
