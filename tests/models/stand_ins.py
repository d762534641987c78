"""Tiny graphs with the real networks' contracts, and a local server that misbehaves on request."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import onnx.parser

from guided_fill.models import MODELS, store
from guided_fill.models.manifest import Source


def graph(text):
    return onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 17]>' + text).SerializeToString()


def lama(scale=255, inputs=("image", "mask"), polarity="Identity(mask)", order="0, 1, 2", side=512):
    """Fills the hole with the mean of the rest. Like the real one, it composites and clamps."""
    shape = f"{side}, {side}"
    text = f"""lama (float[batch, 3, {shape}] image, float[batch, 1, {shape}] mask) => (float[batch, 3, {shape}] output)
        <float one = {{1}}, float zero = {{0}}, float top = {{255}}, float scale = {{{scale}}},
         int64[3] order = {{{order}}}> {{
        hole = {polarity}
        keep = Sub(one, hole)
        known = Mul(image, keep)
        total = GlobalAveragePool(known)
        share = GlobalAveragePool(keep)
        mean = Div(total, share)
        patch = Mul(mean, hole)
        whole = Add(known, patch)
        ordered = Gather<axis = 1>(whole, order)
        scaled = Mul(ordered, scale)
        output = Clip(scaled, zero, top)
    }}"""
    return graph(text.replace("image", inputs[0]).replace("mask", inputs[1]))


def depth(weights="1, 0, -1", sides="height, width", name="pixel_values", last="Identity"):
    """Red is near and blue is far. It cannot run unless both sides are multiples of 14."""
    return graph(f"""depth (float[batch, 3, {sides}] {name}) => (float[batch, {sides}] predicted_depth)
        <float[1, 3, 1, 1] weights = {{{weights}}}, int64[1] channel = {{1}}> {{
        patches = SpaceToDepth<blocksize = 14>({name})
        whole = DepthToSpace<blocksize = 14>(patches)
        mixed = Conv(whole, weights)
        flat = Squeeze(mixed, channel)
        predicted_depth = {last}(flat)
    }}""")


def dinov2():
    """A class token of zeros, then each patch's mean colour."""
    return graph("""dinov2 (float[1, 3, height, width] pixel_values) => (float[tokens, 3] tokens)
        <int64[2] rows = {3, -1}, float[1, 3] first = {0, 0, 0}> {
        means = AveragePool<kernel_shape = [14, 14], strides = [14, 14]>(pixel_values)
        flat = Reshape(means, rows)
        patches = Transpose(flat)
        tokens = Concat<axis = 0>(first, patches)
    }""")


def pin(monkeypatch, name, *contents, **fields):
    """Make the manifest's entry point at these bytes, one source for each."""
    sources = [
        Source(
            f"https://huggingface.co/{name}/{n}",
            f"{name}{n}.onnx",
            len(data),
            hashlib.sha256(data).hexdigest(),
            **fields,
        )
        for n, data in enumerate(contents)
    ]
    monkeypatch.setitem(MODELS, name, replace(MODELS[name], sources=sources))
    return MODELS[name]


def install(monkeypatch, name, content, **fields):
    path = store.path_of(pin(monkeypatch, name, content, **fields).sources[0])
    path.write_bytes(content)
    return path


class Hub(ThreadingHTTPServer):
    """Serves `content`. Each request takes the next behaviour in `script`; the last one repeats."""

    def __init__(self, content, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.content, self.script, self.requests = content, list(script or ["serve"]), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a client that hung up


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        behaviour = hub.script.pop(0) if len(hub.script) > 1 else hub.script[0]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.requests.append((self.path, start))
        if isinstance(behaviour, tuple):
            return self.reply(*behaviour)
        if behaviour == "stall":
            hub.released.wait(30)
        start = 0 if "ignore range" in behaviour else start
        body = hub.content[start:]
        body = {"wrong": bytes(len(body)), "too long": body * 3}.get(behaviour, body)
        self.reply(206 if start else 200, {"Content-Length": len(body)}, body[:200_000] if "cut" in behaviour else body)

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
