import io
import ssl
import threading
import time
from contextlib import closing, contextmanager
from itertools import count, islice, pairwise
from types import SimpleNamespace

import av
import pytest
import trustme
from PIL import Image

from catlr import CatlrError
from catlr.io.images import encode_image
from catlr.monitoring import containers, sources
from catlr.monitoring.clips import ClipBuffer
from catlr.monitoring.frames import Frame
from catlr.monitoring.sources import SourceOptions, read_source
from catlr.monitoring.video import Decoder
from harness.clips import write_clip
from harness.server import find_free_port
from harness.services import (
    run_http_server,
    run_mediamtx,
    run_mjpeg_server,
    run_process,
    run_publisher,
    send_body,
    wait_until,
)

GRADIENT = Image.linear_gradient("L").resize((64, 48)).convert("RGB")


def open_source(url, **options):
    return closing(read_source(url, threading.Event(), SourceOptions(**options)))


def read_first_item(url, **options):
    with open_source(url, **options) as items:
        return next(items)


def wait_for_frame(url, **options):
    """Return the first frame, once the publisher has connected."""

    def read_frame():
        try:
            return read_first_item(url, **options)
        except CatlrError as error:
            assert "404" in str(error)

    return wait_until(read_frame, "the publisher")


@pytest.fixture
def clip_path(tmp_path):
    return write_clip(tmp_path / "clip.mp4", [GRADIENT] * 5)


@pytest.fixture
def issue_certificate(tmp_path, monkeypatch):
    """A function that returns (the server's TLS context, the path of its certificate and key).

    The issuer is one of the system's authorities if `is_trusted`.
    """

    def issue(host, is_trusted):
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "system.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
        certificate = authority.issue_cert(host)
        certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "camera.pem")
        certificate.configure_cert(context)
        return context, tmp_path / "camera.pem"

    return issue


def test_slow_consumer_receives_the_latest_frame():
    counter, levels = count(), []
    with (
        run_mjpeg_server(lambda: Image.new("L", (64, 48), next(counter) % 256), 50) as url,
        open_source(url) as frames,
    ):
        for frame in islice(frames, 3):
            levels.append(frame.image.getpixel((0, 0))[0])
            time.sleep(0.5)  # the slow analysis
    assert all((later - earlier) % 256 > 3 for earlier, later in pairwise(levels))


@pytest.mark.parametrize(("name", "codec"), [("clip.mjpeg", "mjpeg"), ("clip.mp4", "libx264")])
def test_url_of_a_finished_file_is_refused(tmp_path, name, codec):
    url = write_clip(tmp_path / name, [GRADIENT] * 20, codec=codec).as_uri()
    with pytest.raises(CatlrError, match="not a live stream"):
        read_first_item(url)


def test_malformed_url_is_refused_without_quoting_it():
    with pytest.raises(CatlrError, match="Percent-encode") as error:
        read_first_item("rtsp://me:hunter2/x@127.0.0.1/door")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("path", "format"), [("a.jpg", "JPEG"), ("b.cgi?c=1", "JPEG"), ("d", "PNG")]
)
def test_snapshot_url_is_requested_again_and_again(path, format):
    levels = count(0, 10)

    def respond(handler):
        send_body(handler, encode_image(Image.new("L", (64, 48), next(levels) % 256), format))

    with run_http_server(respond) as origin, open_source(f"{origin}/{path}") as frames:
        assert len({frame.image.getpixel((0, 0)) for frame in islice(frames, 3)}) == 3


def test_repeated_image_is_lost_until_it_changes_unless_it_is_black(monkeypatch):
    monkeypatch.setattr(sources, "FREEZE_TIMEOUT", 0.5)
    camera = SimpleNamespace(image=Image.new("RGB", GRADIENT.size))
    with run_mjpeg_server(lambda: camera.image) as url, open_source(url) as items:
        assert all(isinstance(item, Frame) for item in islice(items, 6))
        events = (item for item in items if not isinstance(item, Frame))
        camera.image = GRADIENT
        assert next(events).reason == "The image is frozen"
        camera.image = GRADIENT.rotate(180)
        assert next(events).kind == "source_restored"


def test_rtsp_over_udp_only_and_a_wrong_path(require_program, clip_path):
    require_program("mediamtx")
    port, rtp_port = find_free_port(), find_free_port() // 2 * 2
    addresses = {"rtpAddress": f"127.0.0.1:{rtp_port}", "rtcpAddress": f"127.0.0.1:{rtp_port + 1}"}
    with (
        run_mediamtx(port, rtspTransports=["udp"], **addresses),
        run_publisher(clip_path, f"rtsp://127.0.0.1:{port}/door"),
    ):
        assert wait_for_frame(f"rtsp://viewer:secret@127.0.0.1:{port}/door").image.size == (64, 48)
        with pytest.raises(CatlrError, match=r"cannot be opened: .*404"):
            read_first_item(f"rtsp://viewer:secret@127.0.0.1:{port}/wrong")


def test_video_that_stops_while_audio_continues_is_lost(require_program, monkeypatch):
    require_program("mediamtx"), require_program("ffmpeg")
    monkeypatch.setattr(containers, "FRAME_TIMEOUT", 2)
    port = find_free_port()
    command = (
        "ffmpeg -v quiet -nostdin -re -f lavfi -i testsrc=s=64x48:r=10 -re -f lavfi -i sine "
        "-c:v libx264 -pix_fmt yuv420p -tune zerolatency -g 5 -c:a aac -max_interleave_delta 1 "
        "-bsf:v noise=drop=gt(mod(n\\,70)\\,19) "
        f"-f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{port}/door"
    )
    with run_mediamtx(port), run_process(*command.split()):  # video for 2 s in every 7 s
        wait_for_frame(url := f"rtsp://viewer:secret@127.0.0.1:{port}/door")
        with open_source(url) as items:
            events = (item for item in islice(items, 100) if not isinstance(item, Frame))
            assert (next(events).reason, next(events).kind) == ("Timed out", "source_restored")


@contextmanager
def run_hls_server(tmp_path, tls_context=None):
    """Yield the URL of a live playlist that gains a segment every 6 s. Grey levels count frames."""
    images = [Image.new("RGB", (64, 48), (level,) * 3) for level in range(0, 240, 4)]
    data, start = write_clip(tmp_path / "segment.ts", images).read_bytes(), time.monotonic()

    def respond(handler):
        index = int((time.monotonic() - start) / 6)
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXT-X-MEDIA-SEQUENCE:{index}\n"
        playlist += "".join(f"#EXTINF:6,\n{number}.ts\n" for number in range(index, index + 3))
        send_body(handler, data if handler.path.endswith(".ts") else playlist.encode())

    with run_http_server(respond, tls_context) as origin:
        yield f"{origin}/live.m3u8"


def test_hls_segments_are_played_in_real_time_without_a_gap(tmp_path):
    clips = ClipBuffer()
    with run_hls_server(tmp_path) as url, open_source(url, clips=clips) as items:
        frames = list(islice(items, 40))
    assert all(isinstance(frame, Frame) for frame in frames)
    assert frames[-1].offset - frames[0].offset < 30
    assert len({frame.image.getpixel((0, 0)) for frame in frames}) > 15
    with av.open(io.BytesIO(clips.cut_clip(frames[0].offset, frames[-1].offset))) as clip:
        assert len(list(clip.decode(video=0))) > 60


@pytest.mark.parametrize("protocol", ["mjpeg", "hls", "rtsps"])
@pytest.mark.parametrize(
    ("host", "is_trusted", "cause"),
    [("127.0.0.1", True, None), ("camera", True, "mismatch"), ("camera", False, "issuer")],
)
def test_tls_needs_the_systems_trust_or_the_cameras_certificate(
    tmp_path, clip_path, issue_certificate, require_program, protocol, host, is_trusted, cause
):
    context, path = issue_certificate(host, is_trusted)

    @contextmanager
    def run_rtsps_server():
        require_program("mediamtx")
        port, tls_port = find_free_port(), find_free_port()
        settings = {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{tls_port}"}
        with (
            run_mediamtx(port, rtspServerKey=str(path), rtspServerCert=str(path), **settings),
            run_publisher(clip_path, f"rtsp://127.0.0.1:{port}/door"),
        ):
            wait_for_frame(f"rtsp://viewer:secret@127.0.0.1:{port}/door")
            yield f"rtsps://viewer:secret@127.0.0.1:{tls_port}/door"

    servers = {
        "mjpeg": run_mjpeg_server(lambda: GRADIENT, tls_context=context),
        "hls": run_hls_server(tmp_path, context),
        "rtsps": run_rtsps_server(),
    }
    with servers[protocol] as url:
        if cause:
            with pytest.raises(CatlrError, match=f"certificate is not trusted .*{cause}"):
                read_first_item(url)
        assert isinstance(read_first_item(url, certificate_path=cause and path), Frame)


def test_eagain_between_frames_is_not_an_error(clip_path):
    with av.open(clip_path) as container:
        packets = container.demux()

        def demux():  # as AVFoundation, which has one frame at a time
            if (packet := next(packets, None)) is not None:
                yield packet
                raise av.error.BlockingIOError(35, "Resource temporarily unavailable")

        decoder = Decoder(SimpleNamespace(streams=container.streams, demux=demux))
        assert len(list(decoder.decode_packets(decoder.read_packets(lambda: False)))) == 5


def test_macos_index_past_the_last_camera_does_not_open_the_screen(monkeypatch):
    def open_device(name, format, options):
        if "list_devices" not in options:
            return name
        lines = ["AVFoundation video devices:", "[0] FaceTime HD Camera", "[1] Capture screen 0"]
        for line in [*lines, "AVFoundation audio devices:", "[0] Microphone"]:
            av.logging.log(av.logging.INFO, "AVFoundation indev", line + "\n")
        raise av.error.OSError(5, "Input/output error")

    monkeypatch.setattr(containers, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(av, "open", open_device)
    assert containers.open_camera(0) == "0"
    with pytest.raises(FileNotFoundError, match="cameras is 1"):
        containers.open_camera(1)
