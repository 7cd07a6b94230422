"""Loads a pretrained network in the background, so that no page blocks on its download."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path

import streamlit as st

from catlr.errors import DownloadError
from catlr.features.backbone import Backbone
from catlr.features.extractor import FeatureExtractor

LOAD_TIMEOUT = 20  # seconds; a longer load is a new download, in place of a corrupt file

_executor = ThreadPoolExecutor(1)
_lock = threading.Lock()


def check_backbone(extractor: FeatureExtractor, fallback_message: str) -> bool:
    """Return whether `extractor` is ready. If not, show why, followed by `fallback_message`."""
    if (backbone := extractor.backbone) is None:
        return True
    weights_path = backbone.get_weights_path()
    with _lock:
        future = _start_loading(backbone, weights_path)
    if weights_path.exists():
        wait([future], LOAD_TIMEOUT)
    if not future.done():
        st.info(f"{backbone.description} is downloading. {fallback_message}")
        _rerun_when_done(future)
        return False
    if not (failure := future.result()):
        return True
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"{failure} {fallback_message}")
        st.button("Retry the download", on_click=_start_loading.cache_clear)
    return False


@cache
def _start_loading(backbone: Backbone, weights_path: Path) -> Future[str]:
    """Start one attempt for each `weights_path`, which serves only as the cache key."""
    return _executor.submit(_load_backbone, backbone)


def _load_backbone(backbone: Backbone) -> str:
    """Return the sentence that tells a visitor why loading failed, or ""."""
    try:
        backbone.load_session()
    except Exception as error:  # the message may contain server paths, so it is only logged
        logging.getLogger("catlr").warning("%s", error)
        action = "downloaded" if isinstance(error, DownloadError) else "started"
        return f"The pretrained network could not be {action}; the server's log has the cause."
    return ""


@st.fragment(run_every=1)
def _rerun_when_done(future: Future[str]) -> None:
    if future.done():
        st.rerun()
