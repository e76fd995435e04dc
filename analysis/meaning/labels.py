"""The labels that the heads give. `training/LABELS.md` says what each one means."""

from enum import StrEnum

EMOTIONS = (
    *("afraid", "angry", "sad", "happy", "surprised", "disgusted"),
    *("ashamed", "loving", "proud", "grateful", "hopeful"),
)
THEMES = (
    *("death", "birth", "wedding", "betrayal", "secret", "disaster", "violence", "parting"),
    *("triumph", "promise", "debt", "relationship", "threat", "crime", "illness", "loss"),
    *("change", "embarrassment", "learned", "information"),
)
# Each of a statement's topics belongs to one category of beliefs.
CATEGORIES = {
    topic: category
    for category, topics in {
        "identity": "name age origin identity job study partner family",
        "state": "home death debt",
        "relationship_expectation": "bond promise",
        "ownership": "pet owns holds",
        "contents": "where",
        "access": "access",
        "condition": "health world",
        "preference": "likes",
        "aversion": "dislikes",
        "capability": "skill",
        "habit": "habit",
        "personality": "trait",
        "value": "value",
        "appearance": "looks",
        "history": "history kept broken",
        "purpose": "plan",
        "risk": "danger",
    }.items()
    for topic in topics.split()
}
TOPICS = tuple(CATEGORIES)
OBLIGATIONS = ("promise", "debt")
WHEREABOUTS = ("holds", "where")


class Relation(StrEnum):
    """How a later statement bears on an earlier one."""

    APART = "apart"
    SAME = "same"
    UPDATE = "update"
    CONFLICT = "conflict"
    KEPT = "kept"
    BROKEN = "broken"
    # It may be an update. That changes no belief, but a context shows the two together.
    FOLLOWS = "follows"


ENDINGS = (Relation.UPDATE, Relation.KEPT, Relation.BROKEN)
