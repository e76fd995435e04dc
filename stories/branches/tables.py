"""Lists the tables that hold a simulation's rows, each with its lookup to the simulation."""

from collections.abc import Callable
from typing import Any

from django.db.models import Model, QuerySet

from claims.models import Assertion, Audit, Claim, Conflict, Evidence, Proposal
from memories import models as memories
from relations.models import SceneScore
from skills.models import Condition, Practice, Revision, Skill
from stories.models import ContinuityCheck, Dismissal, Secret, SecretPassage, StatedAwareness
from worlds.models import Allegiance, ClockMove, Dated, Doubt, Scene, Simulation, Staging, Turn

RowsAfter = Callable[[Simulation, int], QuerySet[Any]]

# Each table comes after those that it refers to. The apps above add theirs with `register`.
TABLES: dict[type[Model], str] = {
    ClockMove: "simulation",
    Allegiance: "simulation",
    Scene: "simulation",
    Scene.cast.through: "scene__simulation",
    Staging: "scene__simulation",
    Staging.cast.through: "staging__scene__simulation",
    Turn: "simulation",
    Turn.witnesses.through: "turn__simulation",
    Doubt: "turn__simulation",
    memories.Event: "simulation",
    memories.MemoryAtom: "simulation",
    memories.MemoryAtom.involved.through: "memoryatom__simulation",
    memories.Lore: "simulation",
    memories.Disposition: "simulation",
    memories.Mind: "simulation",
    memories.Mind.company.through: "mind__simulation",
    memories.Remembrance: "simulation",
    memories.Transition: "remembrance__simulation",
    memories.Telling: "turn__simulation",
    memories.Statement: "simulation",
    memories.PairVerdict: "statement__simulation",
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
    Dismissal: "turn__simulation",
    ContinuityCheck: "simulation",
    Secret: "simulation",
    SecretPassage: "secret__simulation",
    StatedAwareness: "secret__simulation",
}
ID_SEEDS: dict[type[Model], str] = {}
ROWS_AFTER: dict[type[Model], RowsAfter] = {}


def register(
    model: type[Model], path: str, *, id_seed: str = "", rows_after: RowsAfter | None = None
) -> None:
    """Add a table to those that a fork copies. `path` is the lookup from it to its simulation.

    `id_seed` names the field from which, with the simulation's id, a row's id is derived.
    `rows_after` returns the rows that a fork at a given turn leaves out.
    """
    TABLES[model] = path
    if id_seed:
        ID_SEEDS[model] = id_seed
    if rows_after:
        ROWS_AFTER[model] = rows_after


def dated_models() -> list[type[Model]]:
    """Return the tables of manual changes, whose rows record the latest turn and the clock."""
    return [model for model in TABLES if model is Audit or issubclass(model, Dated)]


def rows_in(simulation: Simulation, model: type[Model]) -> QuerySet[Any]:
    return model._default_manager.filter(**{TABLES[model]: simulation})
