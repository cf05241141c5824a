"""A noisy function of ten parameters, of which three are idle and two conditional. Its least mean
is 0."""

import math
import random


def loss(
    seed: int,
    x: float = 0.0,
    y: float = 0.0,
    rate: float = 0.1,
    size: int = 10,
    mode: str = "plain",
    momentum: float = 0.5,
    decay: float = 0.01,
    idle_real: float = 0.5,
    idle_whole: int = 5,
    idle_choice: str = "a",
) -> float:
    mean = 0.5 * (x - 0.8) ** 2 + (y - 0.5 * x * x + 0.9) ** 2
    mean += 0.4 * abs(math.log10(rate) + 2.3 - 0.3 * math.log10(size))
    mean += 0.6 * math.log10(size / 60) ** 2
    if mode == "momentum":
        mean += 3 * (momentum - 0.8) ** 2
    elif mode == "decay":
        mean += 0.2 + 0.1 * (math.log10(decay) + 3) ** 2
    else:
        mean += 0.4
    # A seed is easy or hard for all, and every configuration has luck of its own.
    everything = (seed, x, y, rate, size, mode, momentum, decay, idle_real, idle_whole, idle_choice)
    shared, luck = random.Random(seed).gauss(0, 0.3), random.Random(str(everything)).gauss(0, 0.5)
    return mean + shared + luck
