"""Records the training and use of skills, and the memories that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.language import language, lexicon
from core.errors import Conflict, Invalid
from core.models import User
from memories.models import MemoryAtom
from memories.services import curation
from memories.services.manual import named_in
from skills import levels
from skills.models import Practice, Skill
from skills.services.records import change, locked
from worlds.directory import Directory, require_visible
from worlds.models import Node

USUAL_PROGRESS = 10
MOST_PROGRESS = levels.TOP * levels.FULL
# With these importances, a lesson or a use is remembered for months, and a new level for life.
EVERYDAY, MILESTONE = 4, 7


@dataclass(frozen=True)
class Training:
    skill: Skill
    memory: MemoryAtom
    levels_gained: int
    graduated: bool


@transaction.atomic
def train(
    *,
    skill: Skill,
    progress: int = USUAL_PROGRESS,
    experience_gained: str = "",
    teacher: Node | None = None,
    author: User | None = None,
) -> Training:
    """Add progress to a skill. Unless a teacher is given, a learner trains with their own."""
    skill = locked(skill)
    if not 0 <= progress <= MOST_PROGRESS:
        raise Invalid(_("Give from 0 to %d.") % MOST_PROGRESS, field="progress")
    if skill.blocked_by:
        raise Conflict(_("Training is blocked by: %s") % skill.blocked_by, code="blocked")
    require_visible(skill.simulation, [teacher], field="teacher")
    before = skill.level or 0
    teacher = teacher or (None if before else skill.teacher)
    level, rest = levels.after_training(skill.level, skill.progress, progress)
    gained = (level or 0) - before
    graduated = bool(gained and not before)
    edits: dict[str, Any] = {"level": level, "progress": rest, "teacher": teacher or skill.teacher}
    if graduated:
        edits["learned_from"] = skill.learned_from or teacher
    change(skill, edits)
    told = ["trained_with" if teacher else "trained"]
    told += ["graduated"] if graduated else []
    told += ["rose"] if gained > graduated else []
    text = _narrate(skill, told, experience_gained)
    importance = MILESTONE if gained else EVERYDAY
    memory = _remember(skill, text, importance, author, teacher)
    skill.practices.create(kind=Practice.Kind.TRAINING, atom=memory, **skill.simulation.stamp)
    return Training(skill, memory, gained, graduated)


@transaction.atomic
def record_use(*, skill: Skill, note: str = "", author: User | None = None) -> MemoryAtom | None:
    """Record a use. It leaves a memory only with a note, since games check skills very often."""
    skill = locked(skill)
    memory = _remember(skill, _narrate(skill, ["used"], note), EVERYDAY, author) if note else None
    skill.practices.create(kind=Practice.Kind.USE, atom=memory, **skill.simulation.stamp)
    return memory


def _narrate(skill: Skill, phrases: Sequence[str], own_words: str) -> str:
    code = skill.simulation.world.language
    facts = {
        "name": skill.character.title,
        "skill": skill.name,
        "teacher": skill.teacher,
        "level": skill.level,
        "rank": skill.level_text,
    }
    told = [lexicon("skills", code)["phrases"][key].format(**facts) for key in phrases]
    return str(language(code).phrases["space"].join([*told, own_words]).strip())


def _remember(
    skill: Skill, text: str, importance: int, author: User | None, teacher: Node | None = None
) -> MemoryAtom:
    named = named_in(text, Directory(skill.simulation))
    return curation.add_memory(
        character=skill.character,
        simulation=skill.simulation,
        content=text,
        importance=importance,
        tags=["#skill"],
        involved=list(dict.fromkeys([teacher, *named] if teacher else named)),
        author=author,
    ).atom
