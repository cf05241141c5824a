"""YAHPO Gym's lcbench (Pfisterer and others, 2022): a surrogate model that predicts the learning
curve of a neural network on each of 34 tasks. `folder` holds its model.onnx and encoding.json."""

import functools
import json
from pathlib import Path
from typing import Any

EPOCHS = 52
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
def load(folder: str) -> tuple[Any, dict[str, int]]:
    """The model, and its number for each task."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = onnxruntime.InferenceSession(Path(folder, "model.onnx"), options)
    return model, json.loads(Path(folder, "encoding.json").read_text())["OpenML_task_id"]


def predict(folder: str, task: int, epoch: int, values: dict[str, Any]) -> tuple[float, float]:
    """The validation error in percent after `epoch`, and the seconds of training up to there."""
    model, numbers = load(folder)
    inputs = {"x_cat": [[numbers[str(task)]]], "x_cont": [[epoch, *(values[n] for n in NAMES)]]}
    seconds, accuracy = model.run(None, inputs)[0][0][:2]
    return 100 - float(accuracy), float(seconds)


def error(folder: str, task: int, **values: Any) -> float:
    return predict(folder, task, EPOCHS, values)[0]


def error_with_curve(folder: str, task: int, trial: Any, **values: Any) -> float:
    for epoch in range(1, EPOCHS + 1):
        trial.report(epoch=epoch, error=predict(folder, task, epoch, values)[0])
    return error(folder, task, **values)


def accuracy_and_time(folder: str, task: int, **values: Any) -> dict[str, float]:
    final_error, seconds = predict(folder, task, EPOCHS, values)
    return {"accuracy": 100 - final_error, "training_time": seconds}
