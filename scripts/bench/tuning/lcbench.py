"""YAHPO Gym's lcbench (Pfisterer and others, 2022): a surrogate model that predicts the learning
curve of a neural network on each of 34 tasks. `folder` holds its model.onnx and encoding.json."""

import functools
import json
import socketserver
import tempfile
import threading
from pathlib import Path

import onnxruntime

from .space import Configuration

SCRATCH = tempfile.TemporaryDirectory()
# The order in which the model takes the parameters, after the epoch.
NAMES = (
    "batch_size",
    "learning_rate",
    "momentum",
    "weight_decay",
    "num_layers",
    "max_units",
    "max_dropout",
)


@functools.cache
def load(folder: str) -> tuple[onnxruntime.InferenceSession, dict[str, int]]:
    """The model, and its number for each task."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = onnxruntime.InferenceSession(Path(folder, "model.onnx"), options)
    return model, json.loads(Path(folder, "encoding.json").read_text())["OpenML_task_id"]


def predict(folder: str, task: int, epochs: list[int], values: Configuration) -> list[list[float]]:
    """The validation error in percent after each of `epochs`, and the seconds of training."""
    model, numbers = load(folder)
    parameters = [values[name] for name in NAMES]
    inputs = {
        "x_cat": [[numbers[str(task)]] for _ in epochs],
        "x_cont": [[epoch, *parameters] for epoch in epochs],
    }
    return [[100 - row[1], row[0]] for row in model.run(None, inputs)[0].tolist()]


@functools.cache
def serve(folder: str) -> str:
    """Answers the requests of lcbench_client.py from now on. Returns the path of the socket."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            predictions = predict(folder, *json.loads(self.rfile.readline()))
            self.wfile.write(json.dumps(predictions).encode())

    path = str(Path(SCRATCH.name, "socket"))
    server = socketserver.UnixStreamServer(path, Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return path
