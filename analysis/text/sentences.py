import re

_CLOSERS = "\"'”’“«»)\\]」』）*"
_END = re.compile(rf"(?<![.!?…])[.!?…]+[{_CLOSERS}]*\s+|[。！？]+[”’」』）\"]*\s*|\n\s*")
_LAST_WORD = re.compile(r"\w+$")
_ABBREVIATIONS = {
    *("mr", "mrs", "ms", "dr", "st", "prof", "sr", "jr", "capt", "col", "gen", "lt"),
    *("sgt", "rev", "mt", "vs", "no", "nr", "hr", "fr", "bzw", "ca", "vgl", "ggf"),
}
_QUOTES = {"„": '“”"', "“": '”"', "‚": "‘’", "»": "«", "«": "»", "「": "」", "『": "』", '"': '"”'}
QUOTATION = re.compile(
    r'"[^"\n]{1,500}"|“[^”\n]{1,500}”|„[^“”\n]{1,500}[“”]|「[^」\n]{1,500}」'
    r"|(?<=[,:] )['‘][^\n]{1,500}?['’](?!\w)"  # After a comma, it is not an apostrophe.
)


def sentences(text: str) -> list[str]:
    """Split a text into sentences. Each keeps its trailing space, so they add up to the text."""
    pieces, start = [], 0
    for end in _END.finditer(text):
        if end.end() < len(text) and _really_ends(text, end):
            pieces.append(text[start : end.end()])
            start = end.end()
    return [*pieces, text[start:]] if text else []


def _really_ends(text: str, end: re.Match[str]) -> bool:
    if "\n" in end[0] or end[0][0] in "。！？":
        return True
    if text[end.end()].islower():  # "Stop!" she said.
        return False
    last = _LAST_WORD.search(text[max(0, end.start() - 12) : end.start()])
    if last is None or end[0].strip() != ".":
        return True
    word = last[0]
    if word.lower() == "no":
        return not text[end.end()].isdigit()
    initial = len(word) == 1 and word.isalpha() and word != "I"
    ordinal = len(word) <= 2 and word.isdigit() and _follows_article(text, end.start() - len(word))
    return not (initial or ordinal or word.lower() in _ABBREVIATIONS)


def _follows_article(text: str, position: int) -> bool:
    """Tell whether an article precedes a number, as in the German ordinal "am 3. Mai"."""
    before = " " + text[max(0, position - 5) : position].lower()
    return before.endswith((" am ", " im ", " der ", " den ", " dem ", " zum ", " vom ", " des "))


def open_quote(text: str, opened: str = "") -> str:
    """Return the quotation mark still open after a text, given the one that was open before it."""
    for mark in text:
        if opened and mark in _QUOTES[opened]:
            opened = ""
        elif not opened and mark in _QUOTES:
            opened = mark
    return opened


def one_line(text: str) -> str:
    return " ".join(text.split())
