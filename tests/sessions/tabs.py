"""A session joined to a simulated browser, without Streamlit."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path

from catlr.sessions.blobs import NotLoadedError, require_records
from catlr.sessions.channel import StoreChannel
from catlr.sessions.migration import migrate_workspaces
from catlr.sessions.project_data import load_project_data
from catlr.sessions.serialization import compute_hash
from catlr.sessions.state import FIRST_PROJECT_ID, SessionState
from catlr.sessions.uploads import apply_uploads
from harness.store import BrowserStore, StoreClient
from tests.helpers import make_noise_image

FIXTURES_DIRECTORY = Path(__file__).parent / "fixtures"
MAX_RUN_COUNT = 200


class Tab:
    def __init__(self, store=None, **options):
        self.client = StoreClient(store, **options)
        self.store, self.session = self.client.store, SessionState(project_id=FIRST_PROJECT_ID)
        self.channel = StoreChannel(self.session)
        self.run_page(require_records)

    def run_page(self, page=lambda session: None, *arguments):
        """Exchange messages as the app does, and return `page(session, *arguments)`."""
        for _ in range(MAX_RUN_COUNT):
            result = NotLoadedError
            with suppress(NotLoadedError):
                migrate_workspaces(self.session)
                apply_uploads(self.session)
                result = page(self.session, *arguments)
            self.client.receive_reply(json.loads(json.dumps(self.channel.build_reply())))
            if message := self.client.build_message():
                self.channel.receive_message(message)
            elif result is not NotLoadedError:
                return result
        raise AssertionError(f"The exchange took more than {MAX_RUN_COUNT} runs.")

    def send_files(self, target, files, class_id=0):
        self.store.add_upload(target, files, self.session.project_id, class_id)
        self.run_page()

    def load_project(self, project_id=None):
        return self.run_page(load_project_data, project_id or self.session.project_id)

    def list_names(self):
        """Return the project's image names in classes 0 and 1, by class id."""
        self.run_page(require_records, self.session.project_id)
        project = self.session.project
        return [[project.images[key].name for key in project.list_image_ids(y)] for y in (0, 1)]


def make_files(seeds):
    return {f"{seed}.png": make_noise_image(seed) for seed in seeds}


def read_fixture(version):
    with zipfile.ZipFile(FIXTURES_DIRECTORY / f"store-v{version}.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read_version_1_sections():
    blobs = read_fixture(1)
    hashes = json.loads(blobs["manifest.json"])["sections"]
    return {name: json.loads(blobs[key]) for name, key in hashes.items()}


def build_version_1_store(*workspaces):
    """Return a store as the schema upgrade leaves it. Each workspace is a dict of sections."""
    store = BrowserStore()
    store.blobs = read_fixture(1)
    for index, sections in enumerate(workspaces):
        texts = {name: json.dumps(data).encode() for name, data in sections.items()}
        store.blobs |= {compute_hash(text): text for text in texts.values()}
        record = {
            "saved_time": 1e9 + index,
            "sections": {name: {"$blob": compute_hash(text)} for name, text in texts.items()},
            "references": [],
            "batches": [],
        }
        store.records[f"version_1/{index}"] = json.dumps(record, separators=(",", ":"))
    return store
