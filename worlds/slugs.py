"""Slugs may be in any script: `königliche_akademie` and `诸葛亮` are both fine."""

import re
from collections.abc import Container
from itertools import count

from django.core.validators import RegexValidator
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from analysis.text.language import plain
from core import limits

PATTERN = r"[-\w]+"

validate_slug = RegexValidator(
    re.compile(rf"\A{PATTERN}\Z"), _("Use only letters, digits, hyphens and underscores.")
)


class SlugConverter:
    regex = f"@?{PATTERN}"

    def to_python(self, value: str) -> str:
        return normal_slug(value)

    def to_url(self, value: str) -> str:
        return value


def normal_slug(text: str) -> str:
    return plain(text).strip().removeprefix("@")


def free_slug(title: str, taken: Container[str], *, fallback: str) -> str:
    base = slugify(title, allow_unicode=True)[: limits.SLUG - 10] or fallback
    candidates = (f"{base}-{number}" if number > 1 else base for number in count(1))
    return next(slug for slug in candidates if slug not in taken)
