"""All that a simulation holds, and how each table leads to it."""

from typing import Any

from django.db.models import Model, QuerySet

from claims.models import Assertion, Audit, Claim, Conflict, Evidence, Proposal
from memories.models import (
    Disposition,
    Event,
    Lore,
    MemoryAtom,
    Mind,
    Remembrance,
    Telling,
    Transition,
)
from relations.models import SceneScore
from skills.models import Condition, Practice, Revision, Skill
from worldream.models import (
    Decision,
    Dismissal,
    Pitch,
    Provenance,
    Quest,
    Transcript,
    TranscriptLine,
)
from worlds.models import Allegiance, ClockMove, Dated, Scene, Simulation, Staging, Turn

# Each comes after those that it refers to.
TABLES: dict[type[Model], str] = {
    ClockMove: "simulation",
    Allegiance: "simulation",
    Scene: "simulation",
    Scene.cast.through: "scene__simulation",
    Staging: "scene__simulation",
    Staging.cast.through: "staging__scene__simulation",
    Turn: "simulation",
    Turn.witnesses.through: "turn__simulation",
    Event: "simulation",
    MemoryAtom: "simulation",
    MemoryAtom.involved.through: "memoryatom__simulation",
    Lore: "simulation",
    Disposition: "simulation",
    Mind: "simulation",
    Mind.company.through: "mind__simulation",
    Remembrance: "simulation",
    Transition: "remembrance__simulation",
    Telling: "turn__simulation",
    Assertion: "atom__simulation",
    Claim: "simulation",
    Evidence: "claim__simulation",
    Audit: "simulation",
    Conflict: "simulation",
    Proposal: "simulation",
    Skill: "simulation",
    Condition: "simulation",
    Revision: "simulation",
    Practice: "skill__simulation",
    SceneScore: "simulation",
    Quest: "simulation",
    Decision: "quest__simulation",
    Provenance: "atom__simulation",
    Pitch: "simulation",
    Dismissal: "turn__simulation",
    Transcript: "simulation",
    TranscriptLine: "transcript__simulation",
    TranscriptLine.turns.through: "turn__simulation",
}
# The changes by hand that record the latest turn and the clock.
DATED: list[type[Model]] = [model for model in TABLES if model is Audit or issubclass(model, Dated)]


def rows_in(simulation: Simulation, model: type[Model]) -> QuerySet[Any]:
    return model._default_manager.filter(**{TABLES[model]: simulation})
