"""Searches texts with mentions, which are stored as `@slug` but shown as a name."""

import re
from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.http import HttpRequest
from django.utils.text import smart_split

from analysis.text.language import plain
from core.pages import user_of
from worlds.access import worlds_of
from worlds.directory import Directory
from worlds.models import Node
from worlds.slugs import normal_slug

NODES_PER_WORD = 20  # Those with the shortest names are taken, as a word fits them best.
WORDS = 10  # Only this many words of a search are looked up as names.


def text_matcher(words: str, directory: Directory) -> Callable[[str], bool]:
    """Return a test of whether a text holds these words, with either a name or its `@slug`."""
    typed, spelled_out = plain(words), plain(directory.spell_out(words))
    names_a_node = typed != spelled_out  # If so, @mira must not match a stored @miranda.

    def matches(text: str) -> bool:
        is_as_stored = not names_a_node and typed in plain(text)
        return is_as_stored or spelled_out in plain(directory.spell_out(text))

    return matches


class MentionSearch(admin.ModelAdmin):
    """An admin search in which a node's name and its `@slug` find each other."""

    world_path: str

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        if not self.search_fields:
            return queryset, False
        user = user_of(request)
        nodes = Node.objects.exclude(kind=Node.Kind.STORY).order_by(Length("title"))
        if not user.is_superuser:
            nodes = nodes.filter(world__in=worlds_of(user))
        for number, quoted in enumerate(smart_split(search_term)):
            word = quoted.strip(quoted[0]) if quoted[0] in "\"'" else quoted
            found = self._in_any_field("icontains", word)
            if word and number < WORDS:
                found |= self._other_spellings(word, nodes)
            queryset = queryset.filter(found)
        return queryset, False

    def _other_spellings(self, word: str, nodes: QuerySet[Node]) -> Q:
        is_handle = word.startswith("@")
        meant = Q(slug=normal_slug(word)) if is_handle else Q(title__icontains=word)
        found = Q()
        for node in nodes.filter(meant)[:NODES_PER_WORD]:
            spelled = self._in_any_field("icontains", node.title if is_handle else node.handle)
            if not is_handle:  # @mira must not match @miranda.
                whole_handle = rf"{re.escape(node.handle)}(?![-_]?[a-z0-9])"
                spelled &= self._in_any_field("iregex", whole_handle)
            found |= Q(**{self.world_path: node.world_id}) & spelled
        return found

    def _in_any_field(self, lookup: str, value: Any) -> Q:
        return Q(*((f"{field}__{lookup}", value) for field in self.search_fields), _connector=Q.OR)
