import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import input_limits

TEXTS = st.text('"\\[]{},:aö')
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXTS, inner, min_size=1),
    max_leaves=10,
)


def items_in(value):
    if isinstance(value, dict):
        return sum(2 + items_in(each) for each in value.values())
    return sum(1 + items_in(each) for each in value) if isinstance(value, list) else 0


@given(st.lists(VALUES, min_size=1, max_size=3), st.integers(1, 9))
def test_items_are_counted_exactly_wherever_the_text_is_cut(value, size):
    text, count = json.dumps(value, ensure_ascii=False), items_in(value)
    with patch.object(input_limits, "_CHUNK", size):
        assert input_limits.load_json(text, count) == value
        with pytest.raises(input_limits.OverLimit):
            input_limits.load_json(text, count - 1)
