"""Finds what stands in a text but is no part of its story. Nobody hears it."""

import re

_OOC = r"(?:OOC|out[- ]of[- ]character|A/N|author['’]s note|场外|戏外)\b"
_MARKUP = (
    r"<(?P<tag>think|thinking|thought|reasoning|style|script|ooc)\b[^<>]{0,200}>"
    r".*?(?:</(?P=tag)>|\Z)"
    r"|\A(?:(?!<think).)*?</think(?:ing)?>"  # Some models leave out the opening tag.
    r"|<!--.*?(?:-->|\Z)|%%(?:(?!%%).)*%%"
    r"|<(?P<box>div|span|p)\b[^<>]{0,200}(?:display: ?none|\bhidden\b)[^<>]{0,200}>"
    r".*?(?:</(?P=box)>|\Z)"
)
_TALK = (
    r"\(\([^()](?:(?!\(\().)*?\)\)|（（[^（）]*））"
    rf"|[(（]{{1,3}}\s?{_OOC}(?:[^()（）]|\([^()]*\))*(?:[)）]+|\Z)"
    rf"|[\[【{{]{{1,3}}\s?{_OOC}[^\]】}}]*(?:[\]】}}]+|\Z)"
    rf"|(?:^|(?<=\s))[*_/]{{0,3}}{_OOC}[*_]{{0,3}}\s?[:：-][^\n]*"
)
# These may run over paragraphs. novelWriter begins a line with % or with @ and a keyword.
_COMMENT = (
    r"<!--(?:(?!<!--|-->).)*-->|^%%~[^\n]*$|%%(?:(?!%%).)*%%|\{>>(?:(?!\{>>).)*?<<\}"
    r"|^[ \t]*%(?!%)[^\n]*$|^@[a-z]+:[^\n]*$"
)
# Outside a screenplay, these are Fountain's only if they hold a sentence. [[Mira]] is a wiki link.
_FOUNTAIN = r"\[\[[^\[\]]*[.!?。]\]\]|^/\*(?:(?!/\*|\*/).)*\*/"

MARKUP = re.compile(_MARKUP, re.DOTALL | re.IGNORECASE)
NOTE = re.compile(f"{_MARKUP}|{_TALK}|{_FOUNTAIN}", re.DOTALL | re.IGNORECASE)
COMMENT = re.compile(_COMMENT, re.DOTALL | re.MULTILINE)
FOUNTAIN = re.compile(_FOUNTAIN, re.DOTALL | re.MULTILINE)
COMMENT_BLOCK = re.compile(rf"^[ \t]*(?:{_COMMENT}|{_FOUNTAIN})[ \t]*$", re.DOTALL | re.MULTILINE)
