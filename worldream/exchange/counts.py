"""The words for what an import counts, on the page and on the command line."""

from collections.abc import Mapping

from django.utils.translation import ngettext


def labelled(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """Each count after its noun, in the order in which they are shown."""

    def of(name: str) -> int:
        return counts.get(name, 0)

    nouns = {
        "nodes": ngettext(
            "character, place or thing", "characters, places and things", of("nodes")
        ),
        "stories": ngettext("story", "stories", of("stories")),
        "cards": ngettext("card", "cards", of("cards")),
        "scenes": ngettext("scene", "scenes", of("scenes")),
        "conversations": ngettext("conversation", "conversations", of("conversations")),
        "entries": ngettext("entry", "entries", of("entries")),
        "lore": ngettext("lore entry", "lore entries", of("lore")),
        "memories": ngettext("memory", "memories", of("memories")),
        "beliefs": ngettext("belief", "beliefs", of("beliefs")),
        "suggestions": ngettext("profile suggestion", "profile suggestions", of("suggestions")),
    }
    return [(noun, counts[name]) for name, noun in nouns.items() if name in counts]
