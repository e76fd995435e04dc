"""Looks up the nodes of a simulation by any of their names."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from analysis.presence.people import People
from analysis.text.language import plain
from analysis.text.names import NameBook, NamedEntity, replace_mentions
from analysis.text.words import digest
from core import limits
from core.embedder import reading_model
from core.errors import Invalid
from core.ui_language import in_sentence
from worlds.models import Node, Simulation


def visible_nodes(simulation: Simulation) -> QuerySet[Node]:
    return Node.objects.filter(simulation.node_filter, world_id=simulation.world_id)


def require_visible(
    simulation: Simulation, nodes: Iterable[Node | None], *, field: str, kind: str | None = None
) -> None:
    for node in filter(None, nodes):
        if not simulation.has_node(node.pk):
            raise Invalid(_("This is not part of this simulation."), field=field)
        if kind and node.kind != kind:
            raise Invalid(not_of_kind(node, kind), field=field)


def not_of_kind(node: Node, kind: str) -> str:
    names = {"handle": node.handle, "kind": in_sentence(Node.Kind(kind).label)}
    return _("%(handle)s is not a %(kind)s.") % names


class Directory:
    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    @classmethod
    def for_reading(cls, simulation: Simulation) -> "Directory":
        """Return a directory as of when the world was loaded. Its nodes are shared: never edit."""
        directory = cls(simulation)
        cached = _cached_directory(simulation, simulation.world.nodes_version)
        directory.nodes, directory.names = cached.nodes, cached.names
        return directory

    @cached_property
    def nodes(self) -> dict[UUID, Node]:
        nodes = {node.pk: node for node in visible_nodes(self.simulation)}
        for node in nodes.values():
            node.world = self.simulation.world
        return nodes

    @cached_property
    def names(self) -> NameBook[Node]:
        # A story's title is not a name in its text: a tale may be called after its hero.
        return NameBook(
            NamedEntity(node, node.slug, node.title, tuple(node.aliases), node.is_character)
            for node in self.nodes.values()
            if node.kind != Node.Kind.STORY
        )

    @cached_property
    def people(self) -> People[Node]:
        """Return the characters, for reading who speaks and who hears."""
        titles = {node: node.title for node in self.of_kind(Node.Kind.CHARACTER)}
        return People(self.names, titles, reading_model())

    @cached_property
    def digest(self) -> str:
        """Return a digest that changes whenever a text could come to name another node."""
        return digest(self.language, *((n.pk, n.title, n.aliases) for n in self.nodes.values()))

    @property
    def language(self) -> str:
        return self.simulation.world.language

    def of_kind(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes.values() if node.kind in kinds]

    @cached_property
    def narrators(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.is_narrator]

    def resolve(self, reference: str, kind: str | None = None, *also: str) -> Node:
        """Return the node that an `@slug`, a slug, a title or an alias stands for."""
        if (node := self.names.lookup(reference)) is None:
            raise Invalid(_("Nothing in this world is called %s.") % reference[: limits.NAME])
        if kind and node.kind not in (kind, *also):
            raise Invalid(not_of_kind(node, kind))
        return node

    def character_named(self, name: str) -> Node | None:
        node = self.names.lookup(name)
        return node if node and node.is_character else None

    def spell_out(self, text: str) -> str:
        """Return the text with a name in place of each `@handle`."""
        return replace_mentions(text, self.names.handles(text), lambda node: node.title)

    def complete(self, typed: str) -> list[Node]:
        """Return the nodes that may complete a typed `@` mention, likeliest first."""
        wanted = plain(typed).removeprefix("@")
        ranked: list[tuple[bool, bool, int, Node]] = []
        for node in self.nodes.values():
            names = [plain(name) for name in (node.slug, node.title, *node.aliases)]
            if node.kind != Node.Kind.STORY and any(wanted in name for name in names):
                begins = any(name.startswith(wanted) for name in names)
                ranked.append((not begins, not node.is_character, len(ranked), node))
        return [node for *_order, node in sorted(ranked)]


@lru_cache(maxsize=64)
def _cached_directory(simulation: Simulation, nodes_version: UUID) -> Directory:
    return Directory(simulation)
