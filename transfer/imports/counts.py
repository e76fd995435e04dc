"""The words for what an import counts, on the page and on the command line."""

from collections.abc import Mapping

from django.utils.translation import npgettext


def labelled(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """Return each count with its noun, in the order in which they are shown."""

    def of(name: str) -> int:
        return counts.get(name, 0)

    nouns = {
        "nodes": npgettext(
            "counted", "character, place or thing", "characters, places and things", of("nodes")
        ),
        "stories": npgettext("counted", "story", "stories", of("stories")),
        "cards": npgettext("counted", "card", "cards", of("cards")),
        "scenes": npgettext("counted", "scene", "scenes", of("scenes")),
        "conversations": npgettext("counted", "conversation", "conversations", of("conversations")),
        "entries": npgettext("counted", "entry", "entries", of("entries")),
        "lore": npgettext("counted", "lore entry", "lore entries", of("lore")),
        "memories": npgettext("counted", "memory", "memories", of("memories")),
        "beliefs": npgettext("counted", "belief", "beliefs", of("beliefs")),
        "suggestions": npgettext(
            "counted", "profile suggestion", "profile suggestions", of("suggestions")
        ),
    }
    return [(noun, counts[name]) for name, noun in nouns.items() if name in counts]
