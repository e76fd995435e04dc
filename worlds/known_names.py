"""Works out the names by which one character knows the world's nodes.

The author sees every alias resolved. A player learns that two names are one person only when their
character does, so all that a player reads is matched against these names instead.
"""

import copy
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Protocol
from uuid import UUID

from analysis.text.language import CODES, language, plain
from analysis.text.names import NameBook, NamedEntity, replace_mentions
from analysis.text.words import digest
from worlds.directory import Directory
from worlds.models import Node, Simulation

Aliases = tuple[tuple[UUID, tuple[str, ...]], ...]


class PlayerKnowledge(Protocol):
    """Answers what only higher apps know. `characters.player_knowledge` implements it."""

    def acquaintances(self, simulation: Simulation, character: Node) -> set[UUID]: ...

    def believed_statements(
        self, simulation: Simulation, character: Node, subjects: Collection[UUID]
    ) -> Mapping[UUID, list[str]]: ...


_knowledge: PlayerKnowledge


def use_player_knowledge(knowledge: PlayerKnowledge) -> None:
    global _knowledge
    _knowledge = knowledge


class KnownNames:
    def __init__(self, simulation: Simulation, character: Node) -> None:
        self.character = character
        self.directory = Directory.for_reading(simulation)
        bearers = {pk: node for pk, node in self.directory.nodes.items() if node.aliases}
        self.aliases = _known_aliases(simulation, character, bearers)
        self.has_secrets = any(self.aliases.get(pk) != n.aliases for pk, n in bearers.items())
        known = tuple((pk, tuple(aliases)) for pk, aliases in self.aliases.items())
        nodes_version = simulation.world.nodes_version
        self._book = _name_book(simulation, nodes_version, known)
        # This changes whenever a text could come to name something else to the character.
        self.version = digest(nodes_version, known)

    def acquaintances(self) -> set[UUID]:
        return _knowledge.acquaintances(self.directory.simulation, self.character)

    def named_in(self, text: str, *, any_case: bool = False) -> set[UUID]:
        """Return the nodes that the text mentions by a name that the character knows."""
        mentions = self._book.mentions(text, any_case=any_case)
        return self.handles_in(text) | {mention.thing for mention in mentions}

    def handles_in(self, text: str) -> set[UUID]:
        return {mention.thing.pk for mention in self.directory.names.handles(text)}

    def disguised_in(self, text: str) -> set[UUID]:
        """Return the nodes that the text mentions only by aliases unknown to the character."""
        if not self.has_secrets:
            return set()
        return {node.pk for node in self.directory.names.things_in(text)} - self.named_in(text)

    def named_twice_in(self, text: str) -> set[UUID]:
        """Return the nodes that the text calls both by a known name and by an unknown alias."""
        text = unicodedata.normalize("NFC", text)
        rest = replace_mentions(text, self._book.mentions(text), lambda _node: " ")
        return self.named_in(text) & self.disguised_in(rest)

    def as_known(self, node: Node) -> Node:
        """Return a copy of the node without the author's notes. It must never be saved."""
        shown = copy.copy(node)
        shown.description, shown.aliases = "", self.aliases.get(node.pk, [])
        return shown

    def directory_of(self, acquaintances: Iterable[UUID]) -> Directory:
        """Return a directory in which only these nodes, and only their known names, exist."""
        wanted, limited = set(acquaintances), Directory(self.directory.simulation)
        nodes = self.directory.nodes
        limited.nodes = {pk: self.as_known(node) for pk, node in nodes.items() if pk in wanted}
        return limited


def reveals_alias(statement: str, node: Node, alias: str) -> bool:
    """Say whether a statement says that the node is the alias, and nothing more.

    "Erik is the Grey Fox" does, and so does "He is the Grey Fox". "Erik hunts the Grey Fox" fails.
    """
    text = unicodedata.normalize("NFC", statement)
    without_alias = _without(text, NamedEntity(node, "", alias))
    if without_alias == text or "?" in plain(text):
        return False
    rest = _without(without_alias, NamedEntity(node, node.slug, node.title, (), node.is_character))
    for lang in map(language, CODES):
        has_subject = rest != without_alias or lang.third_person.occurs_in(plain(rest))
        other_words = lang.sameness.blank_out(lang.third_person.blank_out(plain(rest)))
        if has_subject and not re.search(r"\w", other_words):
            return True
    return False


def _without(text: str, named: NamedEntity[Node]) -> str:
    return replace_mentions(text, NameBook([named]).mentions(text), lambda _node: " ")


def _known_aliases(
    simulation: Simulation, character: Node, bearers: Mapping[UUID, Node]
) -> dict[UUID, list[str]]:
    """Return the character's own aliases, and those that they believe to be someone else's."""
    statements = _knowledge.believed_statements(simulation, character, list(bearers))
    known = {
        pk: [
            alias
            for alias in node.aliases
            if node == character or any(reveals_alias(said, node, alias) for said in statements[pk])
        ]
        for pk, node in bearers.items()
    }
    return {pk: aliases for pk, aliases in known.items() if aliases}


@lru_cache(maxsize=64)
def _name_book(simulation: Simulation, nodes_version: UUID, known: Aliases) -> NameBook[UUID]:
    aliases = dict(known)
    return NameBook(
        NamedEntity(pk, _slug_as_name(node), node.title, aliases.get(pk, ()), node.is_character)
        for pk, node in Directory.for_reading(simulation).nodes.items()
        if node.kind != Node.Kind.STORY
    )


def _slug_as_name(node: Node) -> str:
    """Return the slug to use as a name, unless it comes from a former name that is now an alias."""
    in_alias = any(node.slug in plain(alias).split() for alias in node.aliases)
    return "" if in_alias and node.slug not in plain(node.title).split() else node.slug
