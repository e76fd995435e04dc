from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from core.progress import in_steps
from memories.changes import Changes, delete_transitions, for_change, touch
from memories.models import Remembrance, Transition
from memories.services import lore
from memories.services.reading import enqueue_model_work
from worlds.models import Node, Simulation


def rewind(simulation: Simulation, turn: int) -> None:
    """Restore every memory to its state before the next turn. The caller holds the lock."""
    later = list(simulation.events.filter(sequence__gt=turn).values_list("pk", flat=True))
    for batch in in_steps(later, _("Taking back memories")):
        simulation.events.filter(pk__in=batch).delete()
    simulation.remembrances.filter(sequence__gt=turn).delete()  # This is newcomers' lore.
    reinstated = simulation.lore.filter(withdrawn_after__gt=turn).update(withdrawn_after=None)
    later_traits = simulation.dispositions.filter(sequence__gt=turn)
    with_other_traits = list(later_traits.values_list("character", flat=True))
    later_traits.delete()
    for mind in simulation.minds.filter(sequence__gt=turn):
        mind.situation, mind.place, mind.sequence, mind.story_time = "", None, 0, None
        mind.save()
        mind.company.clear()

    rows, changes = simulation.remembrances, Changes(simulation)
    has_changed = Exists(Transition.objects.filter(remembrance=OuterRef("pk"), sequence__gt=turn))
    # Whether a pinned memory has a deadline depends on the traits.
    wanted = rows.filter(has_changed) | rows.filter(pinned=True, character__in=with_other_traits)
    for ids in in_steps(list(wanted.values_list("pk", flat=True)), _("Taking back aging")):
        undone = []
        changed = Remembrance.objects.filter(pk__in=ids).prefetch_related("transitions")
        for memory in for_change(changed):
            own = [step for step in memory.transitions.all() if step.sequence > turn]
            changes.wind_back(memory, own)
            undone += own
        delete_transitions(undone)
        changes.save()
    if reinstated:  # Characters made since then have not learned it.
        lore.teach(simulation, None, changes.directory.of_kind(Node.Kind.CHARACTER))
    touch(simulation.minds.values_list("simulation", "character"), is_loss=True)
    enqueue_model_work(simulation, user=None)
