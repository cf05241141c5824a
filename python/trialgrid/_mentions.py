"""Finds the named values inside a longer text, such as a URL or a command line.

Examples are `token=abc`, `--api-key abc` and `https://user:abc@host`. `_secrets` then decides by
each name whether its value is a secret. The program searches experiment files for such forms too,
in src/secrets/search.rs.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

# A longer text is data, and to search all of a corpus would be slow.
LONGEST = 2_000
# A value that starts with one of these is filled in later, as in `{password}`, `$KEY` or `%s`.
TEMPLATE_STARTS = ("$", "{", "%", "?", ":", "--")
VALUE = r"""(?P<quote>["'])?(?P<value>(?(quote)[^"'\n]+|[^\s"'`;&|,()<>\\]+))"""
# This rejects a plain word. After a space, one is more likely code or prose than a value, as in
# `passwd = getpass()`.
NO_WORD = r"(?![A-Za-z_.]+(?:[\s,()\[]|$))"
# Each form is a substring that any match needs (a quick first test), the name of the value, and a
# pattern. Where the name is None, the pattern's group `name` holds it.
FORMS = [
    ("=", None, rf"""(?<![\w.-])(?=(?P<name>[\w.-]+)["']?(?:=| = {NO_WORD}){VALUE})"""),
    ("-", None, rf"(?<!\S)(?=(?P<name>--?[A-Za-z][\w.-]*) +{NO_WORD}{VALUE})"),
    ("Bearer ", "bearer_token", r"Bearer (?P<value>[\w.~+/=-]{8,})"),
    ("@", "url_password", r"""://[^\s/:@"']*:(?P<value>[^\s/@"']+)@"""),
    ("@", "url_password", r"https?://(?P<value>[\w-]{20,})@"),
    (
        "curl ",
        "password",
        r"""\bcurl (?:[^\n;|]*? )?(?:-u|--user) ["']?[^\s:"']+:(?P<value>[^\s"']+)""",
    ),
    (";", "password", rf";(?i:pwd)={VALUE}"),
]


def named_values(value: str | bytes) -> Iterator[tuple[str, slice]]:
    """Yields the name and the position of each named value in a text, secret or not."""
    if len(value) > LONGEST:
        return
    # With this encoding, a character has the same place as its byte.
    text = value if isinstance(value, str) else value.decode("latin-1")
    for needed, name, pattern in FORMS:
        for found in re.finditer(pattern, text, re.ASCII) if needed in text else ():
            if not found["value"].startswith(TEMPLATE_STARTS):
                yield name or found["name"].lstrip("-"), slice(*found.span("value"))
