// Below every page: delivers what the page has changed, and has the button that clears all work.
import { getOrCreateInstance } from "./component.js";
import { createElement } from "./dom.js";
import { clearAllWork, receiveReply, subscribe } from "./sync.js";

const HTML = `<div class="store-footer" data-part="footer" hidden>
    <div class="row">
      <p data-part="status"></p>
      <button data-part="clearButton" aria-expanded="false">Clear saved work</button>
    </div>
    <div class="row" data-part="confirmation" hidden>
      <div><p>This deletes, for every tab:</p><ul data-part="list"></ul></div>
      <button data-part="confirmButton">Yes, clear everything</button>
    </div>
  </div>`;
// By the start of their keys, the records that are counted.
const COUNTED_RECORDS = {
  "pins/": "Pinned runs",
  "lesson/answers/": "Lesson answers",
  "predict/images/": "Images on Predict",
  "predict/model_files/": "Loaded model files",
  "live/sightings/": "Sightings",
  "live/false_alarms/": "Corrections of the checker",
  "uploads/": "Batches of files that are not added yet",
  "ambiguous_uploads/": "Uploads that await your choice of classes",
  "version_1/": "Workspaces of an earlier version",
};

function describeWork(records) {
  const keys = [...records.keys()];
  const count = (prefix) => keys.filter((key) => key.startsWith(prefix)).length;
  const read = (key) => JSON.parse(records.get(key) ?? "null");
  const listBranches = (name) => [
    ...new Set(
      keys.filter((key) => key.startsWith(name)).map((key) => key.split("/", 2).join("/")),
    ),
  ];
  const projects = listBranches("projects/").map((path) => {
    const name = read(`${path}/name`) ?? "My pictures";
    return `The project “${name}”, with any model. Images: ${count(`${path}/images/`)}`;
  });
  const rooms = listBranches("rooms/").map((path) =>
    read(`${path}/is_host`)
      ? `Your access to room ${read(`${path}/code`)} as its host. Save its host link first.`
      : `Your membership of room ${read(`${path}/code`)}. The teacher keeps your answers.`,
  );
  const counted = Object.entries(COUNTED_RECORDS).filter(([prefix]) => count(prefix));
  return [
    ...projects,
    ...rooms,
    ...counted.map(([prefix, label]) => `${label}: ${count(prefix)}`),
    ...(count("homework/") ? ["Your homework draft"] : []),
    "Any camera settings, and lists of skipped files",
  ];
}

function createFooter({ footer, status, clearButton, confirmation, list, confirmButton }) {
  let currentRecords;

  function renderList() {
    if (confirmation.hidden) return;
    list.replaceChildren(
      ...describeWork(currentRecords).map((line) => createElement("li", {}, line)),
    );
  }

  clearButton.onclick = () => {
    confirmation.hidden = !confirmation.hidden;
    clearButton.ariaExpanded = String(!confirmation.hidden);
    renderList();
    confirmation.scrollIntoView({ block: "nearest" });
  };
  confirmButton.onclick = () => clearAllWork();
  subscribe(footer, ({ records, storageError }) => {
    footer.hidden = !records.size;
    status.textContent = `Your ${storageError ? "latest work is not" : "work is"} saved in this browser.`;
    if (records === currentRecords) return;
    currentRecords = records;
    renderList();
  });
  return footer;
}

export default function renderStoreFooter({ parentElement, data }) {
  receiveReply(data.reply);
  getOrCreateInstance(parentElement, HTML, createFooter);
}
