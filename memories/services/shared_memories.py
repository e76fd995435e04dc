"""Creates and changes shared memories, which have one text and a remembrance for each holder."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.words import normal_form
from core.errors import Invalid, NotFound, require_editable, require_text, validate
from core.models import User
from memories import analyses, ratings
from memories.changes import Changes, assign, for_change, touch_holders
from memories.constants import Tier
from memories.models import Event, MemoryAtom, Remembrance, Transition
from memories.services import manual, retellings
from memories.services.author_edits import AuthorEdits
from memories.services.erasure import announce_removal
from memories.services.ingest import impressions_of, lose_details, remembrance_of
from memories.services.reading import enqueue_model_work
from memories.services.replay import replay
from memories.signals import Cause, announce_loss
from memories.traits import Trait
from worlds.clock import ClockHistory
from worlds.directory import require_visible
from worlds.models import Node, Simulation

# This has a `character`, and any of confidence, salience, behavioral_relevance and stance.
Holder = Mapping[str, Any]

ATOM_FIELDS = ("event", "keywords", "story_time", "place", "involved")


@transaction.atomic
def share_memory(
    *,
    simulation: Simulation,
    summary: str,
    holders: Sequence[Holder] = (),
    author: User | None = None,
    **fields: Any,
) -> MemoryAtom:
    """Give one memory to several characters. Fields that are not the atom's go to each of them."""
    simulation.lock()
    changes = Changes(simulation)
    require_text(summary, "summary")
    shared = {name: fields.pop(name) for name in ATOM_FIELDS if name in fields}
    atom = manual.new_atom(changes, summary, **shared)
    wanted = _by_character(simulation, holders).items()
    held = [manual.new_remembrance(changes, atom, who, **fields, **own) for who, own in wanted]
    manual.let_narrators_know(changes, atom, held)
    changes.save()
    enqueue_model_work(simulation, user=author)
    return atom


@transaction.atomic
def reassign_memory(
    *, atom: MemoryAtom, holders: Sequence[Holder], author: User | None = None
) -> None:
    """Replace who holds a memory. Its entry's witnesses follow, so that the two never disagree."""
    atom, changes = _locked(atom)
    wanted = _by_character(atom.simulation, holders)
    held = {memory.character_id: memory for memory in for_change(atom.remembrances.all())}
    leaving = atom.remembrances.exclude(character__in=[*wanted, *changes.directory.narrators])
    announce_removal(leaving, Cause.REASSIGNED, author=author)
    leaving.delete()
    for character, own in wanted.items():
        memory = held.get(character.pk) or join(atom, character, list(held.values()), changes)
        changes.by_hand(memory, Transition.Kind.EDITED, own, author=author)
        validate(memory)
    changes.save()
    narrators = atom.remembrances.filter(character__is_narrator=True)
    narrators.filter(character__in=wanted).update(via_narrator=False)
    narrators.exclude(character__in=wanted).update(via_narrator=True)
    if turn := atom.event.turn:
        turn.witnesses.set([*wanted, turn.speaker] if turn.speaker else wanted)
        touch_holders(atom.remembrances.all())


@transaction.atomic
def revise_atom(*, atom: MemoryAtom, author: User | None = None, **edits: Any) -> None:
    """Change `summary`, `keywords`, `place` or `involved` for everyone. This is a retcon."""
    atom, changes = _locked(atom)
    require_editable(edits, {"summary", "keywords", "place", "involved"})
    old, new = atom.summary, edits.get("summary", atom.summary)
    is_reworded = normal_form(new) != normal_form(old)
    held = for_change(atom.remembrances.prefetch_related("transitions")) if is_reworded else []
    own = {memory.pk: AuthorEdits.of(memory, changes) for memory in held}
    if new != old:
        require_text(new, "summary")
        edits.setdefault("keywords", manual.keywords_of(new, changes.directory))
        gone, named = (set(manual.named_in(text, changes.directory)) for text in (old, new))
        edits.setdefault("involved", set(atom.involved.all()) - gone | named)
        atom.summary, atom.embedding, atom.embedder, atom.conduct = new, None, "", None
        analyses.attach([atom], changes.directory)
        Event.objects.filter(pk=atom.event_id, turn=None, text=old).update(text=new)
    if is_reworded:
        rating = ratings.at_hand(new, changes.directory.language)
        assign(
            atom, ratings.fields_for(rating, of_entry=bool(atom.event.turn_id)) | {"appraisal": {}}
        )
    atom.keywords, atom.is_edited = edits.get("keywords", atom.keywords), True
    atom.save()
    manual.set_circumstances(atom, edits)
    touch_holders(atom.remembrances.all())
    if is_reworded:
        announce_loss(atom.remembrances.all(), Cause.RETCONNED, author=author)
        atom.statements.all().delete()
        _reword_holders(atom, own, changes)
        retellings.follow(atom.remembrances.all(), changes, author)
    elif new != old:
        for memory in for_change(atom.remembrances.filter(wording="").exclude(gist="")):
            memory.gist = changes.reworder.entering(memory, Tier(memory.tier))["gist"]
            changes.include(memory)
        changes.save()
    enqueue_model_work(atom.simulation, user=author)


def _locked(stale: MemoryAtom) -> tuple[MemoryAtom, Changes]:
    stale.simulation.lock()
    if (atom := stale.simulation.atoms.select_related("event").filter(pk=stale.pk).first()) is None:
        raise NotFound
    return atom, Changes(stale.simulation)


def _by_character(simulation: Simulation, holders: Sequence[Holder]) -> dict[Node, dict[str, Any]]:
    wanted = {h["character"]: {k: v for k, v in h.items() if k != "character"} for h in holders}
    if len(wanted) < len(holders):
        raise Invalid(_("Name each character once."), field="characters")
    require_visible(simulation, wanted, field="characters", kind=Node.Kind.CHARACTER)
    return wanted


def join(
    atom: MemoryAtom,
    character: Node,
    others: Sequence[Remembrance],
    changes: Changes,
    clock: ClockHistory | None = None,
    *,
    via_narrator: bool = False,
) -> Remembrance:
    """Give a new holder the memory as it would be by now, had they held it from the start."""
    if (turn := atom.event.turn) is None:
        first = others[0] if others else None
        memory = manual.copy_remembrance(changes, atom, character, first, via_narrator=via_narrator)
    else:
        [impression] = impressions_of([turn], changes.directory)
        impression = impression.with_judgements_of(atom)
        memory = remembrance_of(impression, atom, character, changes, via_narrator=via_narrator)
        changes.include(memory)
    if turn or memory.sequence < changes.simulation.last_sequence:
        clock = clock or ClockHistory.since(changes.simulation, memory.sequence)
        replay(memory, [], changes, clock)
    return memory


def _reword_holders(atom: MemoryAtom, own: Mapping[int, AuthorEdits], changes: Changes) -> None:
    """Leave nothing that was derived from the old text, in the memories or in their history."""
    for memory in for_change(atom.remembrances.all()):
        blank = {"wording": "", "unnamed": [], "context": "", "triggers": [], "effects": ""}
        texts = {name: getattr(memory, name) for name in blank}
        assign(memory, blank | own[memory.pk].carried(texts, atom.summary, changes))
        memory.embedding, memory.embedder = None, ""
        memory.marks = [mark for mark in memory.marks if mark["trait"] != Trait.DETAIL_LOSS]
        if memory.turn_id and not memory.wording:
            then = changes.dispositions.during(memory.character_id, memory.sequence)
            lose_details(memory, then.traits, changes.reworder)
        assign(memory, changes.reworder.entering(memory, Tier(memory.tier)))
        changes.include(memory, reworded=True)
    changes.save()
    for step in Transition.objects.filter(remembrance__atom=atom):
        words = own[step.remembrance_id]
        step.before = words.carried(step.before, atom.summary, changes)
        step.after = words.carried(step.after, atom.summary, changes)
        step.save(update_fields=["before", "after"])
