// Chosen files as the upload records of catlr/sessions/upload_state.py.
import { enqueueTask, ownUploads } from "./sync.js";
import { readBytes, saveRecords } from "./workspace.js";

const MAX_UPLOAD_BYTES = 16_000_000;
const MAX_UPLOAD_FILE_COUNT = 50;

let latestTime = 0;

function groupFiles(files, isIndivisible) {
  const groups = [];
  let size = 0;
  for (const file of files) {
    const isFull = groups.at(-1)?.length >= MAX_UPLOAD_FILE_COUNT || size >= MAX_UPLOAD_BYTES;
    if (!groups.length || (isFull && !isIndivisible)) {
      groups.push([]);
      size = 0;
    }
    groups.at(-1).push(file);
    size += file.blob.size;
  }
  return groups;
}

/**
 * Save `files`, an array of { name, blob }, for `destination`: { target, project_id, class_id }.
 * Of a file over `maxFileSize`, only the name and size are saved. With `isIndivisible`, the server
 * gets all files in one upload.
 */
export function sendFiles(files, { destination, maxFileSize = Infinity, isIndivisible = false }) {
  latestTime = Math.max(Date.now(), latestTime + 1);
  const time = latestTime / 1000;
  const selection = `${latestTime}-${crypto.getRandomValues(new Uint32Array(1))}`;
  enqueueTask(async () => {
    for (const [index, group] of groupFiles(files, isIndivisible).entries()) {
      const id = `${selection}-${String(index).padStart(4, "0")}`;
      const parts = await Promise.all(
        group.map(({ blob }) => readBytes(blob.size > maxFileSize ? new Blob() : blob)),
      );
      const headers = group.map(({ name, blob }, i) => ({
        name,
        size: blob.size,
        length: parts[i].length,
      }));
      const upload = { ...destination, selection, time, files: headers, contents: { $blob: id } };
      ownUploads.add(`uploads/${id}`);
      const contents = parts.length > 1 ? await readBytes(new Blob(parts)) : parts[0];
      await saveRecords([[`uploads/${id}`, JSON.stringify(upload)]], [[id, contents]]);
    }
  });
}

/** Return the sentence about the pending files that match `destination`, or "" if there are none. */
export function describePendingFiles({ records, isConnected }, destination) {
  const isMatch = (upload) =>
    Object.entries(destination).every(([name, value]) => (upload[name] ?? value) === value);
  const uploads = [...ownUploads]
    .filter((key) => records.has(key))
    .map((key) => JSON.parse(records.get(key)));
  const count = uploads.filter(isMatch).reduce((sum, { files }) => sum + files.length, 0);
  const files = `${count.toLocaleString("en")} ${count === 1 ? "file" : "files"}`;
  if (!count) return "";
  return isConnected ? `Adding ${files}…` : `No connection. ${files} will be sent when it is back.`;
}
