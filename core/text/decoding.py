"""Reads a text file in whichever of the documented encodings it was saved in."""

import charset_normalizer

ENCODINGS = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32", "cp1252", "gb18030"]
MOST_CHAOS = 0.2  # This is the library's own limit for a plausible text.


def decode(data: bytes) -> str:
    """Return the text, with plain line ends. Raise `UnicodeError` if it is in none of them."""
    # A charset that the text itself names may be only quoted, so it is no evidence.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, preemptive_behaviour=False, threshold=100
    )
    # The library ranks by how tidy a text looks, but no other encoding is valid UTF-8 by chance.
    ranked = [m for m in matches if m.encoding == "utf_8" and b"\0" not in data]
    if not (ranked := ranked or [m for m in matches if m.bom or m.chaos <= MOST_CHAOS]):
        raise UnicodeError("This is no text in a known encoding.")
    return str(ranked[0]).replace("\r\n", "\n").replace("\r", "\n")
