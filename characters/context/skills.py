"""Selects the character's skills that bear on the situation, with their current levels."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from analysis.skills.usage import SkillCues
from analysis.text.language import lexicon, plain
from analysis.text.language_detection import detect
from analysis.text.phrases import listing
from characters.context.items import ContextRequest, Item, Part
from skills import levels
from skills.abilities import abilities_of, has_skills
from skills.checks import Check
from skills.models import Practice, Skill
from skills.triggers import Circumstances

MAX_SKILLS = 8
MAX_SKILLS_WHEN_IDLE = 3


def relevant_skills(request: ContextRequest, matches: Sequence[Item]) -> list[Item]:
    """Return the skills that the situation or its matches involve, or that a state modifies."""
    if not has_skills(request.viewpoint):
        return []
    abilities = abilities_of(request.viewpoint)
    given, wording = Circumstances(request.states), plain(request.text)
    lang = detect(request.text, request.lang.code)
    practised = Practice.objects.filter(atom__in=[match.id for match in matches])
    recalled = set(practised.values_list("skill", flat=True))
    is_idle = not (wording.strip() or request.around)
    ranked = []
    for skill in abilities.skills:
        check = abilities.check(skill.subjects[0], given)
        is_called_for = SkillCues(skill.names, lang).first_in(wording) is not None
        teachers = [skill.teacher, skill.learned_from]
        signs = {
            _("The situation calls for it"): is_called_for,
            _("Used in a memory that came to mind"): skill.pk in recalled,
            _("Its teacher is present"): not request.around.isdisjoint(teachers),
            _("Changed by a current state"): bool(check.modifiers),
        }
        if (reasons := [reason for reason, applies in signs.items() if applies]) or is_idle:
            order = (*(not applies for applies in signs.values()), -check.level, skill.key)
            parts = list(_parts(skill, check, request))
            separator = lexicon("skills", request.lang.code)["phrases"]["separator"]
            wordings = [separator.join(parts), separator.join(parts[: 1 + bool(check.modifiers)])]
            why = reasons or [_("Among their best")]
            ranked.append(Item(skill.pk, Part.SKILLS, skill, order, why, wordings=wordings))
    limit = MAX_SKILLS_WHEN_IDLE if is_idle else MAX_SKILLS
    return sorted(ranked, key=lambda item: item.order)[:limit]


def _parts(skill: Skill, check: Check, request: ContextRequest) -> Iterator[str]:
    lang = request.lang
    phrases = lexicon("skills", lang.code)["phrases"]
    yield phrases["known" if skill.level else "learning"].format(
        skill=skill.name, rank=skill.level_text, level=skill.level, progress=skill.progress
    )
    if check.modifiers:
        causes = listing([f"{m.source} ({m.amount:+})" for m in check.modifiers], lang)
        yield phrases["now"].format(level=check.effective_level, causes=causes)
    if subskills := skill.subjects[1:]:
        named = [f"{sub.name} ({levels.level_text(sub.level, lang.code)})" for sub in subskills]
        yield phrases["subskills"].format(listing(named, lang))
    for modifier in check.dormant:
        if modifier.kind == "condition":
            amount = f"{modifier.amount:+}"
            shift = phrases["dormant"].format(amount=amount, trigger=modifier.trigger)
            yield f"{modifier.source}: {shift}"
    if skill.blocked_by:
        yield phrases["blocked"].format(skill.blocked_by)
    elif skill.next_milestone:
        yield phrases["milestone"].format(skill.next_milestone)
