"""Reads a text file in whichever of the documented encodings it was saved in."""

import charset_normalizer

ENCODINGS = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32", "cp1252", "gb18030"]


def decode(data: bytes) -> str:
    """Return the text, with plain line ends. Raise `UnicodeError` if it is in none of them."""
    # A charset that the text itself names may be only quoted, so it is no evidence.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError("This is no text in a known encoding.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
