// The IndexedDB database: `records` holds JSON by key, and `blobs` the bytes that it references.

const DATABASE_NAME = "catlr";
const BLOB_REFERENCE = /(?<="\$blob":")[\w-]+/g;
// Entry i converts the schema from version i to version i + 1.
const SCHEMA_UPGRADES = [
  (database) => {
    database.createObjectStore("workspaces", { keyPath: "id" });
    database.createObjectStore("blobs");
  },
  (database, transaction) => {
    const records = database.createObjectStore("records");
    transaction.objectStore("workspaces").getAll().onsuccess = ({ target }) => {
      for (const old of target.result) records.put(encodeVersion1(old), `version_1/${old.id}`);
      database.deleteObjectStore("workspaces");
    };
  },
];

let opening;

/** Return the record from which catlr/sessions/migration.py migrates one tab's workspace. */
function encodeVersion1({ savedAt, sections, batches }) {
  const refer = ($blob) => ({ $blob });
  const entries = Object.entries(sections);
  return JSON.stringify({
    saved_time: savedAt / 1000,
    sections: Object.fromEntries(entries.map(([name, { hash }]) => [name, refer(hash)])),
    references: entries.flatMap(([, { references }]) => references.map(refer)),
    batches: batches.map(({ id, header }) => ({ ...header, contents: refer(id) })),
  });
}

/** Return the keys of the blobs that the JSON `texts` reference. */
export function findReferences(texts) {
  return new Set([...texts].join().match(BLOB_REFERENCE));
}

function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openDatabase() {
  const request = indexedDB.open(DATABASE_NAME, SCHEMA_UPGRADES.length);
  request.onupgradeneeded = ({ oldVersion }) => {
    for (const upgrade of SCHEMA_UPGRADES.slice(oldVersion)) {
      upgrade(request.result, request.transaction);
    }
  };
  const database = await awaitRequest(request);
  database.onclose = database.onversionchange = () => {
    database.close();
    opening = undefined;
  };
  return database;
}

/** Return `operate(records, blobs)` once its transaction has committed. */
async function runTransaction(mode, operate) {
  opening ??= openDatabase();
  const transaction = (await opening).transaction(["records", "blobs"], mode);
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const stores = [transaction.objectStore("records"), transaction.objectStore("blobs")];
  const [result] = await Promise.all([operate(...stores), committed]);
  return result;
}

async function readEntries(store) {
  const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(awaitRequest));
  return new Map(keys.map((key, index) => [key, values[index]]));
}

export function readRecords() {
  return runTransaction("readonly", readEntries);
}

/** Return the blob for each of `keys`, or undefined for one that is missing. */
export function readBlobs(keys) {
  return runTransaction("readonly", (_, blobs) =>
    Promise.all(keys.map((key) => awaitRequest(blobs.get(key)))),
  );
}

/**
 * In one transaction: write `changes`, a Map of key to JSON or null, and `newBlobs`; then delete
 * the blobs that no record references. Return all records.
 */
export function writeRecords(changes, newBlobs) {
  return runTransaction("readwrite", async (records, blobs) => {
    for (const [key, bytes] of newBlobs) blobs.put(bytes, key);
    const blobKeys = new Set(await awaitRequest(blobs.getAllKeys()));
    for (const [key, text] of changes) {
      // A missing blob means that another tab has just removed what this change modifies.
      if (text === null) records.delete(key);
      else if ([...findReferences([text])].every((blob) => blobKeys.has(blob))) {
        records.put(text, key);
      }
    }
    const entries = await readEntries(records);
    const referenced = findReferences(entries.values());
    for (const key of blobKeys) if (!referenced.has(key)) blobs.delete(key);
    return entries;
  });
}

export function clearDatabase() {
  return runTransaction("readwrite", (records, blobs) => {
    records.clear();
    blobs.clear();
  });
}
