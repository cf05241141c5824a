"""Tells which texts are secrets, and writes code that takes them from the environment.

A script's function is copied into a generated module on disk, with the data that it uses. API keys
and passwords must not be copied. A text counts as a secret by the name that it stands under
(`api_key = ...`), and for names such as `token` also by its form. The generated module reads
`_given_secrets.NAME` in its place, and workers get the value as `TRIALGRID_SECRET_NAME`.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, Union

from ._mentions import named_values
from ._program import Error

Text = Union[str, bytes]

PREFIX = "TRIALGRID_SECRET_"
# The program judges the names in an experiment by the same words, in src/secrets/names.rs.
# A name is secret if it ends in a word of ALWAYS, or in a pair such as `api_key` or `db_pass`.
ALWAYS = {"password", "passwd", "passphrase", "secret", "credentials", "apikey", "authorization"}
BEFORE_KEY = {"api", "access", "secret", "private", "auth", "license", "licence", "bearer"}
BEFORE_KEY |= {"hf", "hub"}
BEFORE_TOKEN = {"anthropic", "comet", "github", "gitlab", "huggingface", "mlflow", "neptune"}
BEFORE_TOKEN |= {"openai", "slack", "wandb"}
BEFORE_PASS = {"admin", "database", "db", "github", "gitlab", "mysql", "redis", "smtp", "user"}
# After one of these words, a key or a token names a column or a piece of text.
DATA_WORDS = {
    *("bos", "cache", "cls", "data", "dataset", "end", "eos", "foreign", "group", "index", "input"),
    *("join", "label", "mask", "metric", "output", "pad", "partition", "primary", "sep", "sort"),
    *("start", "stop", "unk", "config", "model", "task"),
}
# These values switch something on or off, as in `use_auth_token = "yes"`.
ANSWERS = {"yes", "no", "true", "false", "none"}
# A shorter secret is not looked for within other texts.
SHORTEST = 8
# Linux limits the length of an environment variable.
LONGEST = 100_000
# The keys that well-known services issue, and UUIDs.
KNOWN_KEY_FORMS = re.compile(
    r"(sk-|[sr]k_live_|hf_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|eyJ)(?=.*[A-Z\d]).{8,}"
    r"|[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
)
# This goes into generated modules, so its text is part of trials' ids. Secrets are read as
# attributes, because the program would take a variable's name in quotes for an input of the trial.
READER = f'''

class _GivenSecrets:
    def __getattr__(self, name):
        import os

        for variable in (f"{PREFIX}{{name}}", name):
            if variable in os.environ:
                return os.environ[variable]
        if name.startswith("_"):
            raise AttributeError(name)
        raise RuntimeError(f"the secret {{name}} is in no file; set the variable {{name}} to it")


_given_secrets = _GivenSecrets()

'''


def words_of(name: str) -> list[str]:
    """Splits a name in snake case or camel case into lower-case words."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.findall(r"[a-z]+", spaced.lower())


@functools.lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool | None:
    """Whether a text under this name is a secret. None means that it depends on the text."""
    *_, earlier, before, last = ["", "", "", *words_of(name)]
    if last in ("key", "keys", "token") and before in BEFORE_KEY:
        return True
    if last == "token" and before in BEFORE_TOKEN:
        return True
    if last in ("key", "token") and before not in DATA_WORDS:
        return None
    if last in ("pass", "pwd", "pat"):
        return before in BEFORE_PASS
    is_key_base = (earlier, before, last) == ("secret", "key", "base")
    return last in ALWAYS or last.endswith("password") or is_key_base


def looks_like_credential(text: str) -> bool:
    """Whether `text` has the form of a known service's keys, or a long part that is not words."""
    if not re.fullmatch(r"[\w+/=.:~-]+", text, re.ASCII):
        return False
    for run in re.findall(r"[A-Za-z\d]{12,}", text):
        words = re.findall(r"[A-Z][a-z]{2,}|[a-z]{3,}", run)
        pronounceable = [
            word for word in words if 4 * len(re.findall("[aeiouyAEIOU]", word)) >= len(word)
        ]
        has_digits = not run.isalpha() and not run.isdigit()
        has_both_cases = len(run) >= 20 and run.lower() != run != run.upper()
        if (has_digits or has_both_cases) and 2 * len("".join(pronounceable)) < len(run):
            return True
    return KNOWN_KEY_FORMS.fullmatch(text) is not None


def is_printable(value: bytes) -> bool:
    return re.fullmatch(rb"[\t\n\r -~]*", value) is not None


def as_text(value: Text) -> str:
    """Returns the form that a string or bytes take in an environment variable."""
    if isinstance(value, str):
        return value
    return value.decode() if is_printable(value) else value.hex()


class Secrets:
    """The secrets of one solver.

    `listed` holds the names in the solver's key `secrets`, where `!name` exempts a name. Each
    secret that is used is added to `variables`, the environment variables that all solvers share.
    Where a method takes `names`, that has a line for each name that the text stands under.
    """

    def __init__(self, listed: Iterable[str], variables: dict[str, str]) -> None:
        self.listed = {name.lower() for name in listed}
        self.variables = variables
        self.from_environment = {
            value: name.removeprefix(PREFIX)
            for name, value in sorted(os.environ.items(), reverse=True)
            if len(value) >= SHORTEST and (name.startswith(PREFIX) or self.name_of(name, value))
        }
        # The name of each secret that has been seen, by its value.
        self.known = dict(self.from_environment)

    def verdicts(self, names: str) -> Iterator[tuple[str, bool]]:
        """Yields the names that can make a text secret, each with whether it always does."""
        for name in reversed(names.split("\n")):
            if f"!{name.lower()}" in self.listed:
                continue
            verdict = name.lower() in self.listed or (len(name) < 100 and is_secret_name(name))
            if verdict is not False:
                yield name, verdict is True

    def name_of(self, names: str, value: Text) -> str | None:
        """Returns the one of `names` that makes `value` a secret, if there is one."""
        for name, is_certain in self.verdicts(names) if names and value else ():
            text = as_text(value)
            if text.lower() in ANSWERS and name.lower() not in self.listed:
                continue
            if is_certain or looks_like_credential(text):
                return name
        return None

    def mentions(self, value: Text) -> Iterator[tuple[str, slice]]:
        """Yields the name and position of each secret inside `value`, as in `--api-key=VALUE`."""
        return (found for found in named_values(value) if self.name_of(found[0], value[found[1]]))

    def learn(self, texts: Iterable[tuple[str, Text]]) -> None:
        """Remembers the secrets among pairs of names and text, to find them in other texts too."""
        # Most texts stand under a few names, which no value would make secret.
        is_possible = functools.cache(lambda names: any(self.verdicts(names)))
        for names, value in texts:
            name = self.name_of(names, value) if is_possible(names) else None
            if name and not self.within(value, self.from_environment):
                self.known.setdefault(as_text(value), name)

    def within(self, value: Text, secrets: Iterable[str]) -> str | None:
        """Returns the longest of `secrets` that `value` contains."""
        long = (secret for secret in secrets if len(secret) >= SHORTEST)
        if isinstance(value, bytes):
            return max(
                (secret for secret in long if os.fsencode(secret) in value), key=len, default=None
            )
        return max((secret for secret in long if secret in value), key=len, default=None)

    def masked(self, text: str) -> str:
        """Replaces each secret in `text` with stars."""
        while secret := self.within(text, self.known):
            text = text.replace(secret, "***")
        return "".join(map(self.with_mentions_masked, text.splitlines(keepends=True)))

    def with_mentions_masked(self, line: str) -> str:
        characters = list(line)
        for _, place in self.mentions(line):
            characters[place] = "*" * len(line[place])
        return "".join(characters)

    def expression(self, value: Text, names: str | None) -> str | None:
        """Returns code that makes a text which holds a secret, or None if it holds none.

        In a pickle no text has a name. There `names` is None, and a short secret counts as well.
        """
        if not names and type(value) is str and len(value) < SHORTEST and value not in self.known:
            return None
        name = self.name_of(names or "", value)
        if name is None and (names is None or len(value) >= SHORTEST) and len(value) <= LONGEST:
            name = self.known.get(as_text(value))
        if name and not self.within(value, self.from_environment):
            return self.read(name, value)
        secret = self.within(value, self.from_environment) or self.within(value, self.known)
        if secret is not None:
            part: Any = secret if isinstance(value, str) else os.fsencode(secret)
            start = value.index(part)
            return self.with_part_read(value, self.known[secret], slice(start, start + len(part)))
        mention = next(self.mentions(value), None)
        return None if mention is None else self.with_part_read(value, *mention)

    def with_part_read(self, value: Text, name: str, place: slice) -> str:
        """Returns code that makes `value`, of which the part at `place` is the secret `name`."""
        before, after = value[: place.start], value[place.stop :]
        sides = [side and (self.expression(side, "") or repr(side)) for side in (before, after)]
        terms = [str(term) for term in (sides[0], self.read(name, value[place]), sides[1]) if term]
        return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"

    def read(self, name: str, value: Text) -> str:
        """Adds a secret to `variables` under a free name, and returns the code that reads it."""
        text = as_text(value)
        if "\0" in text or len(text) > LONGEST:
            raise Error(
                f"the secret `{name}` does not fit into an environment variable; read it inside "
                "the function, or give it another name if it is no secret"
            )
        stem = re.sub(r"[^A-Z\d]", "_", name.upper()).strip("_")
        stem = stem if stem.isidentifier() else f"SECRET_{stem}"
        name, count = stem, 1
        while self.variables.setdefault(PREFIX + name, text) != text:
            count += 1
            name = f"{stem}_{count}"
        if isinstance(value, str):
            return f"_given_secrets.{name}"
        form = (
            "_given_secrets.{}.encode()"
            if is_printable(value)
            else "bytes.fromhex(_given_secrets.{})"
        )
        return form.format(name)
