"""Merges two characters, so that everything is as if they had always been one."""

import unicodedata
from contextlib import ExitStack
from copy import copy
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from analysis.text.words import normal_form
from core.batches import in_batches
from core.bulk_writes import update_each
from core.errors import Conflict, Invalid
from core.models import User
from memories import analyses
from memories.changes import Changes, for_change, touch, touch_holders
from memories.models import MemoryAtom
from memories.services.reading import enqueue_model_work
from stories import signals
from stories.corrections.characters import locked_character, simulations_with
from stories.corrections.merging import abilities, beliefs, companions, rows, situations, texts
from stories.corrections.merging.remembrances import fold_remembrances
from stories.corrections.revisions import naming, revise_entries, without_new_appraisals
from worlds.directory import Directory
from worlds.models import Node, Simulation
from worlds.services.nodes import delete_node, update_node


class _Affected(NamedTuple):
    """What has to be derived again in one simulation. It can be told only before the merge."""

    entries: list[UUID]
    held: list[UUID]  # These are the atoms that the dropped character holds.
    about: list[UUID]  # These are the atoms that are about them or spoken by them.


@transaction.atomic
def merge_characters(
    *, keep: Node, drop: Node, author: User | None = None, within: Simulation | None = None
) -> Node:
    """Give `keep` everything of `drop`'s in every simulation, delete `drop` and return `keep`."""
    keep, drop = locked_character(keep), locked_character(drop, within=within)
    simulations, sources = simulations_with(drop), [copy(keep), copy(drop)]
    _require_mergeable(keep, drop, simulations)
    aliases = _joined_names(keep, drop, simulations)
    affected = {run: _find_affected(run, keep, drop) for run in simulations}
    rewrite = texts.handle_rewriter(keep, drop)
    with ExitStack() as stack:
        rows.delete_rows_between(keep, drop)
        for run in simulations:
            stack.enter_context(without_new_appraisals(run))
            _fold(run, keep, drop, author)
        companions.fold_relationships(keep, drop)
        signals.characters_merging.send(Node, keep=keep, drop=drop)
        claims = {r: beliefs.move_claims(r, keep, drop, rewrite, author) for r in simulations}
        texts.rewrite_attributions(keep, drop)
        texts.rewrite_ids(keep, drop)
        texts.rewrite_handles(keep.world, rewrite)
        rows.move_rows(keep, drop)
        described = dict.fromkeys(rewrite(node.description) for node in sources if node.description)
        delete_node(node=drop, author=author)
        update_node(node=keep, aliases=aliases, description="\n\n".join(described))
        for run in simulations:
            _derive_again(run, keep, affected[run], author)
            beliefs.review(run, keep, claims[run])
    signals.character_corrected.send(Node, node=keep, sources=sources)
    return keep


def _require_mergeable(keep: Node, drop: Node, simulations: list[Simulation]) -> None:
    names = {"keep": keep, "drop": drop}
    if keep == drop or keep.world_id != drop.world_id:
        raise Invalid(_("Choose another character of this world."), field="into")
    if not all(run.has_node(keep.pk) for run in simulations):
        detail = _(
            "%(keep)s is missing from a simulation that has %(drop)s. Keep %(drop)s instead."
        )
        raise Conflict(detail % names, code="not_in_every_simulation", field="into")
    if drop.is_narrator and not keep.is_narrator:
        detail = _("%(drop)s is an all-knowing narrator. Turn that off, or keep %(drop)s instead.")
        raise Conflict(detail % names, code="narrator", field="into")


def _joined_names(keep: Node, drop: Node, simulations: list[Simulation]) -> list[str]:
    """Return the aliases after the merge.

    A part of a title finds a character, but a part of an alias does not. So the parts by which
    the text calls the dropped character become aliases too.
    """
    used = set()
    for run in simulations:
        names = Directory(run).names
        for summary in drop.involving_atoms.filter(simulation=run).values_list("event__text"):
            text = unicodedata.normalize("NFC", summary[0])
            used |= {text[start:end] for node, start, end in names.mentions(text) if node == drop}
    parts = [part for part in (*drop.title.split(), drop.slug.capitalize()) if part in used]
    joined: dict[str, str] = {}
    for name in [keep.title, *keep.aliases, drop.title, *drop.aliases, *parts]:
        joined.setdefault(normal_form(name) or name, name)
    return list(joined.values())[1:]


def _find_affected(simulation: Simulation, keep: Node, drop: Node) -> _Affected:
    both, turns = [keep, drop], simulation.turns
    heard = Q(pk__in=drop.witnessed_turns.values("pk"))
    changing = Q(speaker=drop) | naming(drop) | (heard & naming(keep)) | Q(body__contains="@")
    if keep.is_narrator or simulation.dispositions.filter(character__in=both).exists():
        changing |= heard | Q(pk__in=keep.witnessed_turns.values("pk"))
    # A name that both had found neither of them.
    for name in {keep.title, *keep.aliases} & {drop.title, *drop.aliases}:
        changing |= Q(body__contains=name)
    about = Q(speaker=drop) | Q(pk__in=drop.involving_atoms.values("pk")) | Q(summary__contains="@")
    return _Affected(
        list(turns.filter(changing).values_list("pk", flat=True)),
        list(drop.remembrances.filter(simulation=simulation).values_list("atom", flat=True)),
        list(simulation.atoms.filter(about).values_list("pk", flat=True)),
    )


def _fold(simulation: Simulation, keep: Node, drop: Node, author: User | None) -> None:
    """Make one row of each two that could not both belong to the kept character."""
    beliefs.withdraw_formed(simulation, keep, drop)
    fold_remembrances(simulation, keep, drop, author)
    simulation.remembrances.filter(character=drop).update(character=keep)
    abilities.fold_abilities(simulation, keep, drop)
    situations.fold_minds(simulation, keep, drop)
    simulation.minds.filter(character=drop).update(character=keep)
    situations.fold_dispositions(simulation, keep, drop)
    situations.fold_allegiances(simulation, keep, drop)
    both = [keep, drop]
    heard_both = drop.witnessed_turns.filter(simulation=simulation, witnesses=keep)
    simulation.turns.filter(pk__in=heard_both.values("pk"), speaker__in=both).update(
        speaker_implied=False
    )


def _derive_again(
    simulation: Simulation, keep: Node, affected: _Affected, author: User | None
) -> None:
    touch(
        simulation.minds.filter(character=keep).values_list("simulation", "character"), is_loss=True
    )
    changes = Changes(simulation)
    about = simulation.atoms.filter(pk__in=affected.about)
    own_texts = list(about.filter(Q(event__turn=None) | Q(is_edited=True)))
    analyses.attach(own_texts, changes.directory)
    update_each(MemoryAtom, own_texts, ["analysis", "analysis_version"])
    touch_holders(simulation.remembrances.filter(atom__in=affected.about))
    edits: dict[UUID, dict[str, object]] = {pk: {} for pk in affected.entries}
    revise_entries(simulation=simulation, edits=edits, author=author)
    # The moved memories get deadlines by the joined traits, and are compared with the others.
    for batch in in_batches(affected.held):
        for memory in for_change(simulation.remembrances.filter(character=keep, atom__in=batch)):
            changes.include(memory, reworded=True)
        changes.save()
    enqueue_model_work(simulation, user=author)
