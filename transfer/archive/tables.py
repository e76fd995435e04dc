"""Names the tables of an archive. The names belong to the format, and outlast a model's."""

from django.db.models import Model

from characters.models import Decision, Quest, QuestWording
from chats.models import Persona, Transcript, TranscriptLine
from claims.models import Assertion, Audit, Claim, Conflict, Evidence, Proposal
from memories.models import (
    Disposition,
    Event,
    Lore,
    MemoryAtom,
    Mind,
    PairVerdict,
    Remembrance,
    Statement,
    Telling,
    Transition,
)
from relations.models import SceneScore
from skills.models import Condition, Practice, Revision, Skill
from stories.models import ContinuityCheck, Dismissal, Secret, SecretPassage, StatedAwareness
from transfer.models import Card, Provenance
from worlds.models import (
    Allegiance,
    ClockMove,
    Doubt,
    Node,
    Scene,
    Simulation,
    Staging,
    Turn,
    World,
)

# Each table comes after those that it refers to by number.
NAMES: dict[type[Model], str] = {
    World: "worlds",
    Simulation: "simulations",
    Node: "nodes",
    Node.forks.through: "node_simulations",
    Card: "cards",
    Persona: "personas",
    ClockMove: "clock_moves",
    Allegiance: "allegiances",
    Scene: "scenes",
    Scene.cast.through: "scene_casts",
    Staging: "stagings",
    Staging.cast.through: "staging_casts",
    Turn: "entries",
    Turn.witnesses.through: "entry_witnesses",
    Doubt: "doubts",
    Event: "events",
    MemoryAtom: "memories",
    MemoryAtom.involved.through: "memory_participants",
    Lore: "lore",
    Disposition: "dispositions",
    Mind: "minds",
    Mind.company.through: "mind_company",
    Remembrance: "remembrances",
    Transition: "transitions",
    Telling: "tellings",
    Statement: "statements",
    PairVerdict: "pair_verdicts",
    Assertion: "assertions",
    Claim: "claims",
    Evidence: "evidence",
    Audit: "audits",
    Conflict: "conflicts",
    Proposal: "proposals",
    Skill: "skills",
    Condition: "conditions",
    Revision: "skill_revisions",
    Practice: "practices",
    SceneScore: "scene_scores",
    Quest: "quests",
    Decision: "quest_decisions",
    Provenance: "provenances",
    QuestWording: "quest_wordings",
    Dismissal: "dismissals",
    ContinuityCheck: "continuity_checks",
    Secret: "secrets",
    SecretPassage: "secret_passages",
    StatedAwareness: "stated_awareness",
    Transcript: "transcripts",
    TranscriptLine: "transcript_lines",
    TranscriptLine.turns.through: "transcript_line_entries",
}
