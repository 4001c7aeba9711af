"""Decoding of text files, and the question that is asked when that fails."""

import codecs
import re
from contextlib import suppress

import webencodings

from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error

_TITLES_BY_ENCODING = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1256": "Arabic and Persian",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "utf-8": "Unicode",
}
_SAMPLE_BYTES = 2**20
_PREVIEW_WORD_COUNT = 4


def decode_text(name: str, data: bytes, encoding: str | None) -> str:
    """Decode `data`, the file `name`, by its byte-order mark, or else as `encoding`, which defaults to UTF-8."""
    codec = codecs.lookup(encoding or "utf-8")
    try:
        return webencodings.decode(data, webencodings.Encoding(codec.name, codec), "strict")[0]
    except UnicodeError:
        raise create_encoding_error(name, encoding or "UTF-8", data) from None


def create_encoding_error(name: str, attempted_encoding: str, data: bytes) -> AmbiguousInputError:
    """Create the error that asks for the encoding of the file `name`, after `attempted_encoding` has failed.

    Each choice previews some words of `data`, and an encoding that cannot decode them is omitted. No answer is likely,
    because most bytes are valid in most encodings.
    """
    first_match = re.search(rb"[\x80-\xff]", data)
    sample = data[max(first_match.start() - 40, 0) :][:_SAMPLE_BYTES] if first_match else b""
    # These delimiters are never the second byte of a character.
    words = [word for word in dict.fromkeys(re.split(rb'[\0-\x20,;"<>]+', sample)) if not word.isascii()]
    if len(sample) == _SAMPLE_BYTES and len(words) > 1:
        # The end of the sample can divide a character.
        words.pop()
    choices = []
    for encoding, title in _TITLES_BY_ENCODING.items():
        with suppress(UnicodeError):
            texts = [word.decode(encoding) for word in words]
            preview = ", ".join(text[:30] for text in texts[:_PREVIEW_WORD_COUNT])
            choices.append((f"{title} ({encoding})", encoding, preview))
    return create_ambiguity_error(
        "unknown_encoding",
        f"The text in “{name}” is not {attempted_encoding}. In which encoding does it read correctly?",
        "encoding",
        choices,
    )
