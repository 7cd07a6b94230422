"""Real camera and notification servers for `catlr watch`, bound to 127.0.0.1."""

import collections
import http.server
import itertools
import json
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from paho.mqtt.client import CallbackAPIVersion, Client

from catlr.io.images import encode_image
from harness.paths import ROOT

TIMEOUT = 60  # seconds


def wait_until(condition, description):
    """Return the first true value of `condition()`. Raises TimeoutError after TIMEOUT."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Timed out after {TIMEOUT} s waiting for {description}.")
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def restore_interrupt():
    """A shell that runs pytest in the background makes it ignore SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def run_process(*command, **options):
    """Yield a subprocess, and kill it on exit."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def _run_service(port, configuration, program, *arguments):
    """Run `program` in a temporary directory, with the path of `configuration` as last argument."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "service.yml")
        path.write_text(configuration)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with run_process(shutil.which(program), *arguments, path, cwd=directory, **quiet):
            wait_until(lambda: is_listening(port), program)
            yield


def run_mediamtx(port, password="secret", **settings):
    """An RTSP server. Anyone may publish; only the user `viewer` with `password` may read."""
    protocols = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
    configuration = protocols | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": password, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    return _run_service(port, json.dumps(configuration | settings), "mediamtx")


def run_ntfy(port, allows_attachments=True):
    configuration = {"listen-http": f"127.0.0.1:{port}", "base-url": f"http://127.0.0.1:{port}"}
    configuration["visitor-request-limit-exempt-hosts"] = "127.0.0.1"  # tests poll it
    if allows_attachments:
        configuration["attachment-cache-dir"] = "attachments"
    return _run_service(port, json.dumps(configuration), "ntfy", "serve", "--config")


def read_ntfy_messages(port, topic="cats"):
    url = f"http://127.0.0.1:{port}/{topic}/json?poll=1"
    with urllib.request.urlopen(url, timeout=TIMEOUT) as response:
        return [json.loads(line) for line in response]


def run_mosquitto(port, allows_anonymous=True):
    configuration = f"listener {port} 127.0.0.1\nallow_anonymous {json.dumps(allows_anonymous)}\n"
    return _run_service(port, configuration, "mosquitto", "-c")


@contextmanager
def subscribe_to_broker(port):
    """Yield a dict that receives the payloads of each MQTT topic, as a list."""
    payloads, subscribed = collections.defaultdict(list), threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _, __, message: payloads[message.topic].append(message.payload)
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.loop_start()
    try:
        wait_until(subscribed.is_set, "the subscription")
        yield payloads
    finally:
        client.disconnect()
        client.loop_stop()


def run_publisher(clip_path, url):
    """Send a clip to an RTSP server in real time, in a loop, from another process."""
    command = sys.executable, "-m", "harness.services", clip_path, url
    return run_process(*command, cwd=ROOT, stderr=subprocess.DEVNULL)


@contextmanager
def run_http_server(respond, tls_context=None):
    """Yield the origin of a server that calls `respond(handler)` for each GET request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):  # the client has disconnected
                respond(self)

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{'https' if tls_context else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def send_body(handler, data):
    handler.send_response(200)
    handler.send_header("Content-Length", str(len(data)))
    handler.end_headers()
    handler.wfile.write(data)


@contextmanager
def run_mjpeg_server(get_image, frame_rate=20, tls_context=None):
    """Yield the URL of an MJPEG stream of `get_image()`, which may return None to disconnect."""

    def respond(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        handler.end_headers()
        while image := get_image():
            jpeg = encode_image(image, "JPEG", quality=90)
            header = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
            handler.wfile.write(header.encode() + b"\r\n\r\n" + jpeg + b"\r\n")
            time.sleep(1 / frame_rate)

    with run_http_server(respond, tls_context) as origin:
        yield f"{origin}/video"


@contextmanager
def run_review(directory, *options):
    """Yield the link that `catlr review` prints."""
    command = sys.executable, "-m", "catlr", "review", directory, "--port", "0", *options
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with run_process(*command, cwd=ROOT, **pipes) as process:
        yield process.stdout.readline().strip()


def _publish_clip(clip_path, url):
    with (
        av.open(clip_path) as source,
        av.open(url, "w", format="rtsp", options={"rtsp_flags": "prefer_tcp"}) as output,
    ):
        source_stream = source.streams.video[0]
        stream, rate = output.add_stream_from_template(source_stream), source_stream.guessed_rate
        contents = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
        start = time.monotonic()
        for index, (data, is_keyframe) in enumerate(itertools.cycle(contents)):
            time.sleep(max(start + index / rate - time.monotonic(), 0))
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / rate, is_keyframe
            packet.pts = packet.dts = index
            output.mux(packet)


if __name__ == "__main__":
    _publish_clip(*sys.argv[1:])
