// This tab's view of the browser's workspace. What cannot be written stays in memory, where it
// still survives an outage or a server restart.
import * as database from "./database.js";

const STORAGE_ERRORS = { QuotaExceededError: "full", VersionError: "newer" };

const unsavedChanges = new Map();
const unsavedBlobs = new Map();
let savedRecords = new Map();

export const tabChannel = new BroadcastChannel("catlr-workspace");
export const workspace = { records: new Map(), storageError: "" };

export const hasUnsavedChanges = () => unsavedChanges.size > 0;

/** Return the result of `operate`. If it fails, record the cause and return undefined. */
async function accessStorage(operate) {
  try {
    return await operate();
  } catch (error) {
    workspace.storageError = STORAGE_ERRORS[error?.name] ?? "refused";
  }
}

function setSavedRecords(records) {
  savedRecords = records ?? savedRecords;
  const entries = [...new Map([...savedRecords, ...unsavedChanges])];
  workspace.records = new Map(entries.filter(([, text]) => text !== null));
}

export async function loadRecords() {
  setSavedRecords(await accessStorage(database.readRecords));
}

/** Save `changes`, [key, JSON or null] pairs, and `blobs`, [key, Uint8Array] pairs, together. */
export async function saveRecords(changes, blobs) {
  for (const [key, text] of changes) unsavedChanges.set(key, text);
  for (const [key, bytes] of blobs) unsavedBlobs.set(key, bytes);
  const referenced = database.findReferences(unsavedChanges.values());
  for (const key of unsavedBlobs.keys()) if (!referenced.has(key)) unsavedBlobs.delete(key);
  const records = await accessStorage(() => database.writeRecords(unsavedChanges, unsavedBlobs));
  if (records) {
    unsavedChanges.clear();
    unsavedBlobs.clear();
    workspace.storageError = "";
    tabChannel.postMessage("changed");
  }
  setSavedRecords(records);
}

/** Return a Uint8Array for each of `keys`. A missing one is empty, which the server reports. */
export async function readBlobs(keys) {
  const stored = await accessStorage(() => database.readBlobs(keys));
  const blobs = keys.map((key, index) => unsavedBlobs.get(key) ?? stored?.[index] ?? new Blob());
  // Store 1 kept pending files as Blobs, which Safari's private windows refuse.
  return Promise.all(blobs.map((blob) => (blob instanceof Blob ? readBytes(blob) : blob)));
}

/** Return the contents of `blob`; none if its file cannot be read. */
export async function readBytes(blob) {
  return new Uint8Array(await blob.arrayBuffer().catch(() => 0));
}

export function clearStorage() {
  return accessStorage(async () => {
    await database.clearDatabase();
    localStorage.removeItem("catlr-homework-unsaved");
  });
}
