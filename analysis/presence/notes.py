"""Finds what stands in a text but is no part of its story. Nobody hears it."""

import re

_OOC = r"(?:OOC|out[- ]of[- ]character|A/N|author['’]s note|场外|戏外)\b"
_MARKUP = (
    r"<(?P<tag>think|thinking|thought|reasoning|style|script|ooc)\b[^<>]{0,200}>.*?(?:</(?P=tag)>|\Z)"
    r"|\A(?:(?!<think).)*?</think(?:ing)?>"  # Some models leave out the opening tag.
    r"|<!--.*?(?:-->|\Z)|%%.*?%%"
    r"|<(?P<box>div|span|p)\b[^<>]{0,200}(?:display: ?none|\bhidden\b)[^<>]{0,200}>.*?(?:</(?P=box)>|\Z)"
)
_TALK = (
    rf"\(\([^()](?:(?!\(\().)*?\)\)|（（[^（）]*））"
    rf"|[(（]+\s*{_OOC}(?:[^()（）]|\([^()]*\))*(?:[)）]+|\Z)"
    rf"|[\[【{{]+\s*{_OOC}[^\]】}}]*(?:[\]】}}]+|\Z)"
    rf"|(?:^|(?<=\s))[*_/]*{_OOC}[*_]*\s?[:：-][^\n]*"
)
MARKUP = re.compile(_MARKUP, re.DOTALL | re.IGNORECASE)
NOTE = re.compile(f"{_MARKUP}|{_TALK}", re.DOTALL | re.IGNORECASE)
# A manuscript's comments may run over paragraphs. novelWriter begins a line with % or @keyword:.
IN_MANUSCRIPT = re.compile(
    r"<!--(?:(?!<!--).)*?-->|^%%~[^\n]*$|%%.*?%%|^[ \t]*%[^\n]*$|^@[a-z]+:[^\n]*$"
    r"|\{>>(?:(?!\{>>).)*?<<\}|^/\*(?:(?!/\*).)*?\*/",
    re.DOTALL | re.MULTILINE,
)
