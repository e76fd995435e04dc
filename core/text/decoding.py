"""Reads a text file in whatever encoding it was saved in."""

import codecs

import charset_normalizer

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LIKELY = ["cp1252", "gb18030", "utf_16_le", "utf_16_be"]
SAMPLE = 2**20  # bytes


def decode(data: bytes) -> str:
    """With plain line ends. Raises `UnicodeError` for what is no text."""
    return _decoded(data).replace("\r\n", "\n").replace("\r", "\n")


def _decoded(data: bytes) -> str:
    if encoding := next((name for mark, name in _MARKS.items() if data.startswith(mark)), None):
        return data.decode(encoding)
    if b"\0" not in data:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            if _is_damaged_utf8(data, error.start):  # any guess would garble the rest of it
                raise
    guess = charset_normalizer.from_bytes(data, cp_isolation=_LIKELY).best()
    if guess is None or "\0" in str(guess):
        raise UnicodeError("This is no text in a known encoding.")
    return str(guess)


def _is_damaged_utf8(data: bytes, position: int) -> bool:
    near = data[max(0, position - SAMPLE) : position + SAMPLE].decode(errors="replace")
    broken = near.count("\ufffd")
    return len(near) - len(near.encode("ascii", "ignore")) - broken > 3 * broken
