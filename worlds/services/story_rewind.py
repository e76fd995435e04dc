from django.db.models import Max

from worlds.clock import time_at_turn
from worlds.models import Scene, Simulation, Staging
from worlds.services.scenes import make_current


def rewind(simulation: Simulation, turn: int) -> None:
    """Delete later entries; restore the clock, scenes and factions. The caller holds the lock."""
    simulation.turns.filter(sequence__gt=turn).delete()
    simulation.clock_moves.filter(sequence__gt=turn).delete()
    simulation.allegiances.filter(sequence__gt=turn).delete()
    simulation.last_sequence = turn
    simulation.story_time = None if simulation.is_real else time_at_turn(simulation, turn)
    simulation.save(update_fields=["story_time", "last_sequence"])
    _restore_scenes(simulation, turn)


def _restore_scenes(simulation: Simulation, turn: int) -> None:
    stagings = Staging.objects.filter(scene__simulation=simulation)
    restaged = set(stagings.filter(sequence__gt=turn).values_list("scene", flat=True))
    stagings.filter(sequence__gt=turn).delete()
    simulation.scenes.filter(turns=None, stagings=None).delete()
    last_set = {staging.scene_id: staging for staging in stagings}
    current: dict[object, tuple[tuple[int, int], Scene]] = {}
    for scene in simulation.scenes.annotate(last_turn=Max("turns__sequence")):
        staging = last_set.get(scene.pk)
        if scene.pk in restaged:
            scene.place = staging.place if staging else None
            scene.save(update_fields=["place"])
            scene.cast.set(staging.cast.all() if staging else [])
        used = max((scene.last_turn or 0, 0), (staging.sequence, staging.pk) if staging else (0, 0))
        if scene.story_id not in current or used > current[scene.story_id][0]:
            current[scene.story_id] = (used, scene)
    for _used, last in current.values():
        make_current(last)
