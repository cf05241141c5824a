"""A parameter space, written once and spelt for each tuner."""

import json
from dataclasses import dataclass

Value = str | int | float
Configuration = dict[str, Value]


@dataclass(frozen=True)
class Parameter:
    """A choice, or else a range. The range is whole if its default is."""

    name: str
    default: Value
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 1
    log: bool = False
    # It is used only where `parent` has one of `parent_values`.
    parent: str = ""
    parent_values: tuple[str, ...] = ()

    @property
    def is_whole(self) -> bool:
        return isinstance(self.default, int)

    def is_used_in(self, configuration: Configuration) -> bool:
        return not self.parent or configuration.get(self.parent) in self.parent_values

    def parse(self, text: str) -> Value:
        if self.choices:
            return text
        return round(float(text)) if self.is_whole else float(text)

    def for_trialgrid(self) -> str:
        if self.choices:
            return json.dumps(self.choices)
        scale = ", log = true" if self.log else ""
        whole = ", integer = true" if self.is_whole else ""
        return f"{{ from = {self.low}, to = {self.high}{scale}{whole} }}"

    def for_irace(self) -> str:
        if self.choices:
            kind, values = "c", ", ".join(map(json.dumps, self.choices))
        else:
            kind = ("i" if self.is_whole else "r") + (",log" if self.log else "")
            values = f"{self.low}, {self.high}"
        line = f'{self.name} "" {kind} ({values})'
        if self.parent:
            line += f" | {self.parent} %in% c({', '.join(map(json.dumps, self.parent_values))})"
        return line


def default_of(space: list[Parameter]) -> Configuration:
    configuration: Configuration = {}
    for parameter in space:
        if parameter.is_used_in(configuration):
            configuration[parameter.name] = parameter.default
    return configuration


def toml_of(space: list[Parameter], prefix: str) -> str:
    """The lines of a solver's table. `prefix` is `params.` for a function."""
    lines = [f"{prefix}{parameter.name} = {parameter.for_trialgrid()}" for parameter in space]
    lines += [f"default.{name} = {json.dumps(value)}" for name, value in default_of(space).items()]
    lines += [
        f"only.{parameter.name} = {{ {parameter.parent} = {json.dumps(parameter.parent_values)} }}"
        for parameter in space
        if parameter.parent
    ]
    return "\n".join(lines)
