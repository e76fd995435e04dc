"""Decides what each column of a sheet holds, from its header and else from its cells."""

import re
from collections.abc import Sequence

from analysis.text.language import plain
from analysis.text.tokens import count_tokens

# Of two headers for the same column, the one that stands earlier here is taken.
COLUMNS = {
    "name": "character characters name who witnesses person npc figur charakter wer "
    "姓名 名字 角色 人物 title",
    "content": "content memory memories whathappened text event summary erinnerung inhalt "
    "ereignis 记忆 内容 事件",
    "aliases": "aliases alias alsoknownas aka nickname nicknames spitzname 别名",
    "description": "description bio about beschreibung 描述 简介",
    "kind": "kind type art typ 类型",
    "importance": "importance wichtigkeit 重要性",
    "emotional_weight": "emotionalweight weight gewicht 情感权重",
    "date": "date timestamp time when datum zeit wann 日期 时间",
    "place": "place location where ort 地点",
    "tags": "tags tag schlagwörter 标签",
    "tier": "tier stufe 层级",
    "event_type": "eventtype how",
    "pinned": "pinned",
}
OF_CAST = {"name", "aliases", "description", "kind"}
OF_MEMORIES = COLUMNS.keys() - OF_CAST | {"name"}
ROWS_ABOVE = 12  # The header is looked for in this many rows.
SAMPLE = 200  # This many rows show what a column holds.
SHORTEST_MEMORY = 4  # A column of memories has at least this many tokens in its average cell.
_NAMED = {word: column for column, words in COLUMNS.items() for word in words.split()}
_RANKS = {word: rank for rank, word in enumerate(_NAMED)}
_QUALIFIER = re.compile(r"^(?:npc|pc|full|character)(?=name)|\(.*")

Columns = list[str | None]


def columns_named(header: Sequence[str]) -> Columns:
    """Return the column that each cell of a header names. No column is named twice."""
    letters = (re.sub(r"[^\w(]|_", "", plain(cell[:100])) for cell in header)
    words = [_QUALIFIER.sub("", word) for word in letters]
    known = sorted((_RANKS[word], n) for n, word in enumerate(words) if word in _NAMED)
    best = {_NAMED[words[position]]: position for _rank, position in reversed(known)}
    by_position = {position: column for column, position in best.items()}
    return [by_position.get(position) for position in range(len(words))]


def is_header(cells: Sequence[str], *, is_first: bool) -> bool:
    """Tell whether a row is the header. Below the first row, it takes two known columns."""
    known = set(columns_named(cells)) - {None}
    return len(known) > 2 or (bool(known & {"name", "content"}) and (len(known) > 1 or is_first))


def memory_column(columns: Columns, rows: Sequence[Sequence[str]]) -> int | None:
    """Return the position of the memories in a sheet whose header does not name them.

    A cast sheet names each person once, and neither dates nor rates its rows.
    """
    sample = rows[:SAMPLE]

    def cells(position: int) -> list[str]:
        return [cell for row in sample if position < len(row) and (cell := row[position].strip())]

    def cells_of(column: str) -> list[str]:
        return cells(columns.index(column)) if column in columns else []

    names, ratings = cells_of("name"), cells_of("importance")
    repeats = 4 * len(set(names)) <= 3 * len(names)
    is_rated = bool(ratings) and all(rating[0].isdecimal() for rating in ratings)
    is_dated_or_rated = is_rated or bool(cells_of("date"))
    if OF_CAST.intersection(columns) == {"name"}:
        has_memories = repeats or is_dated_or_rated
    else:
        has_memories = repeats and is_dated_or_rated
    sizes = {
        position: sum(count_tokens(cell[:500]) for cell in cells(position))
        for position, column in enumerate(columns)
        if has_memories and column in (None, "description")
    }
    longest = max(sizes, key=sizes.__getitem__, default=None)
    is_text = longest is not None and sizes[longest] >= SHORTEST_MEMORY * max(1, len(sample))
    return longest if is_text else None
