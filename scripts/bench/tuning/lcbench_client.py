"""The functions that `tune` optimises on lcbench. They ask the benchmark's own process for each
prediction, since loading the model in each of thousands of tunings would take hours."""

import json
import socket
from typing import Protocol

EPOCHS = 52


class Trial(Protocol):
    def report(self, *, epoch: int, error: float) -> None: ...


def ask(server: str, task: int, epochs: list[int], values: dict[str, float]) -> list[list[float]]:
    """The error and the seconds of training after each of `epochs`."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(server)
        connection.sendall(json.dumps([task, epochs, values]).encode() + b"\n")
        predictions: list[list[float]] = json.load(connection.makefile())
    return predictions


def error(server: str, task: int, **values: float) -> float:
    return ask(server, task, [EPOCHS], values)[0][0]


def error_with_curve(server: str, task: int, trial: Trial, **values: float) -> float:
    epochs = list(range(1, EPOCHS + 1))
    curve = [prediction[0] for prediction in ask(server, task, epochs, values)]
    for epoch, value in zip(epochs, curve, strict=True):
        trial.report(epoch=epoch, error=value)
    return curve[-1]


def accuracy_and_time(server: str, task: int, **values: float) -> dict[str, float]:
    final_error, seconds = ask(server, task, [EPOCHS], values)[0]
    return {"accuracy": 100 - final_error, "training_time": seconds}
