"""Finds what a world already has from an earlier version of a file."""

from bisect import bisect_left
from collections import defaultdict

from django.db.models import Count

from analysis.text.sentences import one_line
from core.batches import in_batches
from transfer.imports.plan import Plan, fingerprint
from transfer.manuscript import Format
from worlds.directory import Directory
from worlds.models import Node, Simulation

SAMPLE_ENTRIES = 10  # A story is recognised by this many of its first entries.
NEARBY = 20  # An old message's edit is looked for among this many new ones.
AT_ONCE = 500


def story_of(plan: Plan, simulation: Simulation) -> Node | None:
    """Return the story that an earlier version of the file went into."""
    stories = {node.pk: node for node in Directory(simulation).of_kind(Node.Kind.STORY)}
    keys = [key for key in plan.keys if "+" not in key][:SAMPLE_ENTRIES]
    turns = simulation.turns.exclude(external_id__regex=r"^import:.*\+")  # These are later parts.
    sharing_any = turns.filter(story__in=stories, external_id__in=keys).order_by()
    for story, shared in sharing_any.values_list("story").annotate(Count("pk")):
        if 2 * shared > min(len(keys), turns.filter(story=story).count()):
            return stories[story]
    return None


def edited(plan: Plan, simulation: Simulation, story: Node | None) -> set[str]:
    """Return the keys of messages that replace one of the same speaker and send date.

    A date may be shared, so only a message that the file no longer has can have been edited.
    """
    if story is None or plan.manuscript.format != Format.CHAT:
        return set()
    turns = simulation.turns.filter(story=story, external_id__startswith="import:")
    stored = dict(turns.order_by("sequence").values_list("external_id", "pk"))
    entries, places = plan.manuscript.entries, {key: n for n, key in enumerate(plan.keys)}
    new = [
        n
        for key, n in places.items()
        if key not in stored and entries[n].time is not None and not entries[n].continues
    ]
    gone = [pk for key, pk in stored.items() if key.partition("+")[0] not in places]
    bodies: dict[str, str] = defaultdict(str)
    for some in in_batches(gone, AT_ONCE):
        for key, body in turns.filter(pk__in=some).values_list("external_id", "body"):
            bodies[key.partition("+")[0]] += f" {body}"
    found, place = set[str](), 0
    for key in stored:
        place = places.get(key, place)
        if key not in bodies:
            continue
        start, body = bisect_left(new, place), one_line(bodies[key])
        for number in new[start : start + NEARBY]:
            # Send dates are not always stored, but the old text gives its key only with its own.
            entry = entries[number]
            is_same = fingerprint("", entry.speaker, entry.time, body) == key.split(":")[1]
            if is_same or body == one_line(
                entry.whole or entry.body
            ):  # The user may have edited it here too.
                found.add(plan.keys[number])
                place = number
                new.remove(number)
                break
    return found
