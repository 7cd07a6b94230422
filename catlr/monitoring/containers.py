"""Opening of files, network streams and local cameras with PyAV."""

import io
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib import request
from urllib.error import HTTPError
from urllib.parse import unquote, urljoin, urlsplit

import av
import av.logging
from av.container import InputContainer

from catlr.errors import CatlrError
from catlr.monitoring.certificates import Trust

OPEN_TIMEOUT = 10.0  # seconds
FRAME_TIMEOUT = 5.0  # seconds without a decoded frame
SEGMENT_TIMEOUT = 20.0  # the same for HLS, which delivers several seconds at a time
STREAM_OPTIONS = {"analyzeduration": "500000"}  # µs; by default, the first frame takes up to 5 s
# UDP loses packets on Wi-Fi, and the damage looks like motion, so it is only the fallback.
RTSP_OPTIONS = {"rtsp_flags": "prefer_tcp"}
HTTP_OPTIONS = {"live_start_index": "-1"}  # the newest HLS segment; by default, 3 segments behind
ENDLESS_FORMATS = ("hls", "mpjpeg")  # even if the server states a Content-Length


def open_file(path: Path) -> InputContainer:
    """Open a video file. Raises `av.FFmpegError`."""
    return av.open(f"file:{path}")  # else a colon names a protocol


def open_stream(url: str, trust: Trust) -> InputContainer:
    """Connect to a network source. Raises `av.FFmpegError`, or `CatlrError` if it is not live."""
    is_http = url.startswith("http")
    options = STREAM_OPTIONS | trust.options | (HTTP_OPTIONS if is_http else RTSP_OPTIONS)
    timeout = OPEN_TIMEOUT, SEGMENT_TIMEOUT if is_http else FRAME_TIMEOUT
    if url.startswith("https") and ".m3u8" in url:  # FFmpeg's HLS drops the TLS options
        options, io_open = options | {"http_persistent": "0"}, _build_downloader(trust)
        container = av.open(url, format="hls", options=options, timeout=timeout, io_open=io_open)
    else:
        container = av.open(url, options=options, timeout=timeout)
    is_endless = container.format.name in ENDLESS_FORMATS and not container.duration
    if (container.size or 0) > 0 and not (is_endless or is_still_image(container)):
        container.close()  # each reconnection would replay it
        raise CatlrError("It is a file, not a live stream. Download it, and give its path.")
    return container


def _build_downloader(trust: Trust) -> Callable[..., io.BytesIO]:
    """Return a function that downloads a playlist or a segment, with the password in its URL."""
    passwords = request.HTTPPasswordMgrWithDefaultRealm()
    opener = request.build_opener(
        request.HTTPSHandler(context=trust.context),
        request.HTTPBasicAuthHandler(passwords),
        request.HTTPCookieProcessor(),
    )

    def download_file(url: str, *_: object) -> io.BytesIO:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise CatlrError("The playlist names a file that is not on a web server.")
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if parts.username:
            passwords.add_password(
                None, urljoin(url, "/"), unquote(parts.username), unquote(parts.password or "")
            )
        try:
            with opener.open(url, timeout=SEGMENT_TIMEOUT) as response:
                return io.BytesIO(response.read())
        except HTTPError as error:
            error_type = CatlrError if error.code < 500 else ConnectionError
            raise error_type(f"Server returned {error.code} {error.reason}") from None
        except HTTPException as error:  # its message may quote the URL
            raise ConnectionError(type(error).__name__) from None

    return download_file


def is_still_image(container: InputContainer) -> bool:
    """Return whether the format is that of one image, such as JPEG or PNG."""
    return container.format.name == "image2" or container.format.name.endswith("_pipe")


def open_camera(index: int) -> InputContainer:
    """Open a local camera. Raises `av.FFmpegError` or `OSError`."""
    if sys.platform == "darwin":
        _check_camera_index(index, _list_avfoundation_cameras())
        return av.open(str(index), format="avfoundation", options={"framerate": "30"})
    if sys.platform == "win32":
        devices = av.enumerate_input_devices("dshow")
        names = [device.name for device in devices if "video" in device.media_types]
        _check_camera_index(index, names)
        return av.open(f"video={names[index]}", format="dshow")
    return av.open(f"/dev/video{index}", format="v4l2", options={"video_size": "1280x720"})


def _check_camera_index(index: int, names: list[str]) -> None:
    if index >= len(names):
        raise FileNotFoundError(f"The number of connected cameras is {len(names)}")


def _list_avfoundation_cameras() -> list[str]:
    """Return the video devices without the screens, which AVFoundation numbers after them."""
    previous_level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)  # FFmpeg gives the list only as log messages
    try:
        with av.logging.Capture() as entries, suppress(av.FFmpegError):
            av.open("", format="avfoundation", options={"list_devices": "true"})
    finally:
        av.logging.set_level(previous_level)
    text = "".join(message for _, _, message in entries).partition("audio devices:")[0]
    return re.findall(r"\[\d+\] (?!Capture screen)(.+)", text)
