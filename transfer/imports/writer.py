"""Stores a plan through the usual services, in steps. A step that is done twice adds nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Max, Min

from analysis.text.words import digest
from chats.conversations import messages_in
from chats.models import ConversationSource
from chats.personas import assistant_of, persona_of
from core import limits
from core.batches import in_batches
from memories.constants import Tier
from memories.models import MemoryAtom
from memories.services import lore, shared_memories
from profiles import suggestions
from relations.companions import relationship_with
from relations.services import conversations, sleep
from stories import entries
from transfer.importers.assistant_exports import ASSISTANT, USER
from transfer.importers.files import mapping, string
from transfer.imports import reimport, undo
from transfer.imports.chat_transcript import ChatTranscript
from transfer.imports.plan import Plan, PlanLine
from transfer.imports.previews import known_in, name_key
from transfer.lore_formats import OURS
from transfer.manuscript import Figure, Format, LoreEntry, Memory, Session
from transfer.models import Card, Import, Provenance
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Doubt, EventType, Node, Turn
from worlds.services.nodes import create_node, update_node
from worlds.turns import Draft

ENTRIES_AT_ONCE, OTHERS_AT_ONCE, CHARACTERS_AT_ONCE = 500, 20, 100_000


class WriteStep(NamedTuple):
    size: int
    write: Callable[[], object]
    texts: Sequence[str] = ()  # These are rated before its transaction begins.


def _texts_in(items: Sequence[Any]) -> list[str]:
    lines = (line.entry.body for group in items if isinstance(group, list) for line in group)
    return [*lines, *(each.content for each in items if isinstance(each, LoreEntry | Memory))]


class ImportWriter:
    def __init__(self, source: Import, visit: Visit, plan: Plan) -> None:
        self.source, self.visit, self.plan = source, visit, plan
        self.simulation, self.manuscript = visit.simulation, plan.manuscript
        self.nodes: dict[str, Node] = {}

    def steps(self) -> Iterator[WriteStep]:
        """Yield the steps that follow `cast`. Each needs a transaction."""
        manuscript = self.manuscript
        work: list[tuple[Callable[[Any], object], Sequence[Any], int]] = [
            (self._lore, manuscript.lore, OTHERS_AT_ONCE),
            (self._memories, manuscript.memories, OTHERS_AT_ONCE),
            (self._entries, self.plan.groups, self._entries_at_once()),
            (self._conversations, list(manuscript.sessions.items()), OTHERS_AT_ONCE),
        ]
        for write, items, size in work:
            for some in in_batches(items, size):
                yield WriteStep(len(some), partial(write, some), _texts_in(some))
        if manuscript.sessions:
            yield WriteStep(1, self._settle_relationship)

    def _entries_at_once(self) -> int:
        """Return a batch size, which is smaller for long entries so that writers do not wait."""
        length = sum(len(line.entry.body) for line in self.plan.lines) or 1
        return max(1, min(ENTRIES_AT_ONCE, CHARACTERS_AT_ONCE * len(self.plan.groups) // length))

    def cast(self) -> None:
        if self.manuscript.sessions:
            self.nodes[USER] = persona_of(self.visit)[0]
            self.nodes[ASSISTANT] = assistant_of(self.visit.user)[1]
        known = known_in(self.simulation)
        for figure in self.plan.figures.values():
            if node := known.get(key := (figure.kind, name_key(figure.name))):
                self._enrich(node, figure, {name for kind, name in known if kind == figure.kind})
            else:
                aliases, about = figure.aliases[: limits.WORDS_PER_LIST], figure.description
                node = self._create(figure.kind, figure.name, aliases=aliases, description=about)
            self.nodes[figure.name] = known[key] = node
            if figure.card is not None and not Card.objects.filter(node=node).exists():
                Card.objects.create(node=node, data=figure.card, portrait=figure.portrait)
                update_node(node=node, has_portrait=bool(figure.portrait))
                self._record("cards", [node.pk])

    def _create(self, kind: str, title: str, **details: Any) -> Node:
        world, own = self.visit.world, None if self.simulation.is_main else self.simulation
        node = create_node(world=world, kind=kind, title=title, simulation=own, **details)
        step = "stories" if kind == Node.Kind.STORY else "nodes"
        self._record(step, [node.pk], undo.look_of(node))
        return node

    def _enrich(self, node: Node, figure: Figure, taken: set[str]) -> None:
        """Add the figure's description to a node, and those of its aliases that nobody has yet."""
        had = taken | {name_key(name) for name in (node.title, *node.aliases)}
        new = [alias for alias in figure.aliases if name_key(alias) not in had]
        new = new[: limits.WORDS_PER_LIST - len(node.aliases)]
        described = "" if node.description else figure.description
        if new or described:
            self.source.steps.create(kind="details", ids=[str(node.pk), new, digest(described)])
            description = node.description or described
            update_node(node=node, aliases=[*node.aliases, *new], description=description)

    @cached_property
    def story(self) -> Node:
        """Return the story that an earlier version of the file went into, or a new one."""
        usual = str(Format(self.manuscript.format).label)
        title = (self.manuscript.title.strip() or usual)[: limits.NAME]
        stories = Directory(self.simulation).of_kind(Node.Kind.STORY)
        if self.manuscript.sessions and (own := [s for s in stories if s.title == title]):
            return own[0]
        if self._chat and self._chat.scene:
            return self._chat.scene.story
        return reimport.story_of(self.plan, self.simulation) or self._create(Node.Kind.STORY, title)

    @cached_property
    def _chat(self) -> ChatTranscript | None:
        is_log = (
            self.manuscript.format == Format.CHAT and len(self.plan.groups) <= limits.TRANSCRIPT
        )
        return ChatTranscript(self.visit, self.plan) if is_log else None

    @cached_property
    def _edited(self) -> set[str]:
        return reimport.edited(self.plan, self.simulation, self.story)

    @cached_property
    def _times(self) -> dict[str, int]:
        """Return each entry's story time. A message with no date gets that of the one before."""
        lines, times = self.plan.lines, {}
        if self.source.choices.get("dates", self.source.preview["takes_dates"]):
            time = next((line.entry.time for line in lines if line.entry.time is not None), None)
            for line in lines if time is not None else ():
                times[line.key] = time = line.entry.time or time or 0
        return times

    @cached_property
    def _scenes(self) -> dict[str, str]:
        """Map each conversation to its existing scene, in case it was renamed since an export."""
        if self._chat and self._chat.scene:
            return {"": self._chat.scene.name}
        scenes = self.simulation.scenes.filter(story=self.story)
        saved = ConversationSource.objects.filter(scene__in=scenes)
        names = dict(saved.values_list("conversation__session_id", "scene__name"))
        return {new: names[s.id] for new, s in self.manuscript.sessions.items() if s.id in names}

    def _entries(self, groups: Sequence[list[PlanLine]]) -> None:
        """Write what is new. A message that an earlier import cut differently is not new."""
        stored = self.simulation.turns.filter(story=self.story).order_by()
        stored = stored.filter(external_id__in=[group[0].key for group in groups])
        known = self._edited.union(stored.values_list("external_id", flat=True))
        known |= self._chat.stored if self._chat else set()
        new = [group for group in groups if group[0].key not in known]
        if not (drafts := [self._draft(line) for group in new for line in group]):
            return
        written = entries.write_entries(
            simulation=self.simulation, story=self.story, drafts=drafts, author=self.visit.user
        )
        self._record("entries", ids := [each.turn.pk for each in written.new])
        if self._chat:
            turns = iter(written.turns)
            lines = self._chat.record(
                {group[0].key: [next(turns) for _part in group] for group in new}
            )
            self.source.steps.create(kind="lines", ids=lines)
        # Imported entries are not sent to the model, because one call per entry costs too much.
        MemoryAtom.objects.filter(event__turn__in=ids).update(model_tries=0)

    def _draft(self, line: PlanLine) -> Draft:
        entry = line.entry
        speaker = next(iter(self._characters([entry.speaker or entry.narrator])), None)
        is_dialog = speaker and entry.speaker and not line.is_told
        kind = Turn.Type.DIALOG if is_dialog else Turn.Type.NARRATION
        is_passing = (
            self.source.choices.get("passing", True) and not self.source.preview["is_dated"]
        )
        return Draft(
            body=entry.body[: limits.TEXT],
            type=Turn.Type.NOTE if entry.is_note else kind,
            speaker=speaker,
            witnesses=self._characters(entry.witnesses),
            story_time=self._times.get(line.key),
            passes=entry.passes if is_passing else None,
            scene=self._scenes.get(entry.scene, entry.scene),
            event_type=EventType.TOLD if line.is_told else "",
            external_id=line.key,
            is_guessed=entry.is_guessed,
            is_private=entry.is_private,
            doubts=list(self._doubts(line)),
        )

    def _characters(self, names: Iterable[str]) -> list[Node]:
        nodes = dict.fromkeys(self.nodes[name] for name in names if name)
        return [node for node in nodes if node.is_character]

    def _doubts(self, line: PlanLine) -> Iterator[Doubt]:
        kinds, entry = Doubt.Kind, line.entry
        for kind, names in ((kinds.WITNESS, entry.doubtful), (kinds.SPEAKER, entry.may_speak)):
            yield from (Doubt(kind=kind, character=node) for node in self._characters(names))
        for name in self._first_seen.get(line.key, ()):
            node, figure = self.nodes[name], self.plan.figures[name]
            other = self.nodes.get(self.plan.target(self.manuscript.likely_same.get(name)))
            if other and other != node and node.is_character and other.is_character:
                yield Doubt(kind=kinds.SAME, character=node, other=other)
            elif figure.is_doubtful and node.is_character:
                yield Doubt(kind=kinds.PERSON, character=node)

    @cached_property
    def _first_seen(self) -> dict[str, list[str]]:
        """Return, by an entry's key, those who witness no earlier one."""
        first = {name: line.key for line in self.plan.lines[::-1] for name in line.entry.witnesses}
        found: dict[str, list[str]] = defaultdict(list)
        for name in self.plan.figures.keys() & first.keys():
            found[first[name]] = sorted([*found[first[name]], name])
        return found

    def _lore(self, entries: Sequence[LoreEntry]) -> None:
        for known in entries:
            holders = self._nodes(known.holders or ())
            key = digest(known.content, sorted(node.slug for node in holders), known.is_for_others)
            if known.is_for_others:
                everyone = Directory(self.simulation).of_kind(Node.Kind.CHARACTER)
                holders = [node for node in everyone if node not in holders]
            if self._has(key) or self._came_from_here(known) or (known.holders and not holders):
                continue
            if holders and not (holders := self._lacking(known.content, holders)):
                continue
            importance = 8 if known.is_constant else 5
            given: dict[str, Any] = {"keywords": known.keys or None, "importance": importance}
            if known.holders is None:
                made = lore.add_lore(simulation=self.simulation, content=known.content, **given)
                atom = made.atom
            else:
                standing = {"tier": Tier.MEDIUM, "is_standing": True, "pinned": known.is_constant}
                atom = self._share(known.content, holders, given | standing)
            Provenance.objects.create(atom=atom, key=key, fields=known.fields, book=known.book)
            self._record("lore", [atom.pk])

    def _came_from_here(self, known: LoreEntry) -> bool:
        """Tell whether this lore was exported from a character who still has it."""
        own = mapping(mapping(known.fields.get("extensions")).get(OURS))
        holders = self._nodes(known.holders or ())
        with suppress(ValueError):
            if "claim" in own:
                claims = self.simulation.claims.filter(observer__in=holders)
                return claims.filter(pk=UUID(string(own["claim"]))).exists()
            held = self.simulation.remembrances.filter(character__in=holders)
            return held.filter(atom=UUID(string(own.get("memory")))).exists()
        return False

    def _memories(self, memories: Sequence[Memory]) -> None:
        for memory in memories:
            holders = self._nodes(memory.holders)
            place = next(iter(self._nodes([memory.place], Node.Kind.PLACE)), None)
            time = memory.fields.get("story_time")
            key = digest(memory.content, sorted(node.slug for node in holders), time)
            held = self.simulation.remembrances.filter(character__in=holders, learned_at=time or 0)
            held = held.select_related("atom")
            had = {each.character_id for each in held if each.full_text == memory.content}
            holders = self._lacking(memory.content, [n for n in holders if n.pk not in had], time)
            if holders and not self._has(key):
                atom = self._share(memory.content, holders, memory.fields | {"place": place})
                Provenance.objects.create(atom=atom, key=key)
                self._record("memories", [atom.pk])

    def _share(self, content: str, holders: Iterable[Node], fields: dict[str, Any]) -> MemoryAtom:
        wanted = [{"character": holder} for holder in holders]
        atom = shared_memories.share_memory(
            simulation=self.simulation, summary=content, holders=wanted, **fields
        )
        MemoryAtom.objects.filter(pk=atom.pk).update(model_tries=0)
        return atom

    def _conversations(self, sessions: Sequence[tuple[str, Session]]) -> None:
        relationship, user = relationship_with(self.visit.user), self.visit.user
        names = {self._scenes.get(scene, scene): session for scene, session in sessions}
        for scene in self.simulation.scenes.filter(story=self.story, name__in=names):
            if not (messages := messages_in(scene.turns.all(), user)):
                continue
            session = names[scene.name]
            conversation, is_new = conversations.save_imported(
                relationship=relationship,
                session_id=session.id,
                messages=messages,
                title=session.title,
                began_at=datetime.fromtimestamp(session.time, UTC) if session.time else None,
            )
            span = scene.turns.aggregate(first=Min("sequence"), last=Max("sequence"))
            ConversationSource.objects.update_or_create(
                conversation=conversation, defaults={"scene": scene, **span}
            )
            self._record("conversations", [conversation.pk] * is_new)

    def _settle_relationship(self) -> None:
        user, offers, origin = self.visit.user, self.manuscript.offers, f"import:{self.source.pk}"
        sleep.sleep(relationship=relationship_with(user), only_if_due=True)
        suggestions.offer(user=user, offers=offers, origin=origin, by=self.manuscript.title)

    def _nodes(self, names: Iterable[str], kind: str = Node.Kind.CHARACTER) -> list[Node]:
        found = dict.fromkeys(self.nodes[name] for name in self.plan.targets(names))
        return [node for node in found if node.kind == kind]

    def _lacking(self, content: str, holders: list[Node], time: int | None = None) -> list[Node]:
        """Return those to whom no earlier import gave this text. A merge changes its key."""
        earlier = Provenance.objects.filter(atom__simulation=self.simulation, atom__summary=content)
        earlier = earlier if time is None else earlier.filter(atom__event__story_time=time)
        had = set(earlier.values_list("atom__remembrances__character", flat=True))
        return [node for node in holders if node.pk not in had]

    def _has(self, key: str) -> bool:
        return Provenance.objects.filter(key=key, atom__simulation=self.simulation).exists()

    def _record(self, kind: str, ids: Sequence[object], look: str = "") -> None:
        if ids:
            self.source.steps.create(kind=kind, ids=list(map(str, ids)), look=look)
            self.source.added[kind] = self.source.added.get(kind, 0) + len(ids)
