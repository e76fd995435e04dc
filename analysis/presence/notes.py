"""Finds what stands in a text but is no part of its story. Nobody hears it."""

import re

_OOC = r"(?:(?:OOC|out[- ]of[- ]character|A/N|(?:author['’]s|system) note)\b|场外|戏外)"
_TAGS = "think|thinking|thought|reasoning|style|script|ooc"
_HIDDEN = (
    rf"<(?P<tag>{_TAGS})\b[^<>]{{0,200}}>(?:(?!<(?P=tag)\b).)*?</(?P=tag)>"
    r"|<(?P<box>div|span|p)\b[^<>]{0,200}(?:display: ?none|\bhidden\b)[^<>]{0,200}>"
    r".{0,5000}?</(?P=box)>"
    r"|<!--(?:(?!<!--|-->).)*-->|(?<!\d)%%(?:(?!%%).)*%%|\{>>(?:(?!\{>>).)*?<<\}"
)
# A model's reasoning may lack one of its tags, and a reply may be cut off.
_UNCLOSED = rf"\A(?:(?!<think).)*?</think(?:ing)?>|^<(?:{_TAGS})>.*|<!--.*"
_REMARK = (
    rf"[(（]{{1,3}}\s?{_OOC}(?:[^()（）]|\([^()]*\))*[)）]+|[\[【{{]{{1,3}}\s?{_OOC}[^\[\]【】{{}}]*[\]】}}]+"
    rf"|(?:^|(?<=\s))[*_/(\[]{{0,3}}{_OOC}[*_]{{0,3}}\s?[:：-][^\n]*"
)
_CHATTER = r"\(\([^()](?:(?!\(\().)*?\)\)|（（[^（）]*））|^//[^\n]*"
# novelWriter begins a line with % or with @ and a keyword.
_LINES = r"^%%~[^\n]*$|^[ \t]*%(?!%)[^\n]*$|^@(?-i:[a-z]+):[^\n]*$"
# Outside a screenplay, these are Fountain's only if they hold a sentence. [[Mira]] is a wiki link.
_FOUNTAIN = r"\[\[[^\[\]]*[.!?。]\]\]|^/\*(?:(?!/\*|\*/).)*\*/"
_FLAGS = re.DOTALL | re.IGNORECASE | re.MULTILINE

# Open WebUI wraps a model's reasoning in a box.
REASONING = re.compile(
    r"<(?P<tag>think|thinking|reasoning)>.*?(?:</(?P=tag)>|\Z)"
    r'|<details type="reasoning".*?</details>|\A(?:(?!<think).)*?</think(?:ing)?>',
    re.DOTALL | re.IGNORECASE,
)
MARKUP = re.compile(f"{_HIDDEN}|{_UNCLOSED}", _FLAGS)
IN_MESSAGE = re.compile(
    rf"{_HIDDEN}|{_UNCLOSED}|{_REMARK}|{_CHATTER}|{_FOUNTAIN}|^% [^\n]*", _FLAGS
)
IN_MANUSCRIPT = re.compile(f"{_LINES}|{_HIDDEN}|{_REMARK}", _FLAGS)
FOUNTAIN = re.compile(_FOUNTAIN, _FLAGS)
IN_PASTE = re.compile(f"{_LINES}|{_HIDDEN}|{_REMARK}|{_FOUNTAIN}", _FLAGS)
