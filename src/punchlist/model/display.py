"""Users' text, made safe to show."""

import re


def visible(text: str) -> str:
    """The text with control codes spelled out, so that it cannot steer a terminal."""
    if text.replace("\n", "").isprintable():
        return text
    hidden = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(hidden, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def without_colours(text: str) -> str:
    """A program's output, less the codes by which it colours a terminal."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)


def one_line(text: str) -> str:
    return text if text.isprintable() else visible(re.sub(r"\s*[\n\t]\s*", " ", text))
