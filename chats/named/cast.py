"""Finds the characters that a client names, and adds those that the world lacks."""

import re
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.language import CODES
from analysis.text.language_detection import identify
from analysis.text.sentences import one_line
from chats.models import Persona
from chats.named.request import Member, SentChat
from chats.personas import persona_of
from chats.sync.matches import NARRATOR, USER
from core import limits
from core.errors import Invalid
from core.input_limits import require_at_most
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node
from worlds.services.nodes import create_node, update_node
from worlds.services.worlds import lock_world, update_world

# Cards are called "Wren | Engineer" or "Oda the Smith", and a chat says only the first part.
_EPITHET = re.compile(r"[|,]| - | the | of ")


def cast_of(visit: Visit, sent: SentChat) -> dict[str, Node]:
    """Return the character for each name. The user's is also under the empty name."""
    named = (m.name for m in sent.messages if m.role != NARRATOR)
    names = dict.fromkeys(
        filter(None, [sent.user, *(m.name for m in sent.members), sent.speaker, *named])
    )
    require_at_most(len(names), limits.NODES_PER_LIST, _("names"))
    cast = _known(visit.directory, sent, names)
    if len(cast) < len(names) or any(_news(cast[m.name], m, visit.directory) for m in sent.members):
        cast = _add_missing(visit, sent, list(names))
    cast[""] = cast[sent.user] if sent.user else persona_of(visit)[0]
    if cast[""] in (cast[member.name] for member in sent.members):
        raise Invalid(_("The user and a member have the same name."), field="user")
    return cast


def find(directory: Directory, name: str) -> Node | None:
    """A title comes first, as a place or someone's alias may share it."""
    characters, title = directory.of_kind(Node.Kind.CHARACTER), one_line(name)
    exact = next((node for node in characters if node.title == title), None)
    return exact or (directory.character_named(name) if any(map(str.isalnum, name)) else None)


def _known(directory: Directory, sent: SentChat, names: Iterable[str]) -> dict[str, Node]:
    """Return those whom the world has. Two members with names that are alike stay two."""
    found = {name: node for name in names if (node := find(directory, name))}
    taken: set[Node] = set()
    own = (name for name in dict.fromkeys(m.name for m in sent.members) if name in found)
    for name in sorted(own, key=lambda name: found[name].title != one_line(name)):
        if found[name] in taken and found[name].title != one_line(name):
            del found[name]
        else:
            taken.add(found[name])
    return found


@transaction.atomic
def _add_missing(visit: Visit, sent: SentChat, names: list[str]) -> dict[str, Node]:
    world, cast = visit.world, {}
    lock_world(world)
    if sent.detect_language and not world.nodes.exists():
        texts = sorted(sent.messages[:20], key=lambda message: message.role != USER)
        if (code := identify(" ".join(m.text for m in texts), "en").code) in CODES:
            update_world(world=world, language=code)
    for name in names:
        if (node := _known(Directory(visit.simulation), sent, names).get(name)) is None:
            short = _EPITHET.split(name)[0].strip()
            aliases = [short] if short not in (name, *names) else []
            node = create_node(world=world, kind=Node.Kind.CHARACTER, title=name, aliases=aliases)
            if name == sent.user:
                own = Persona.objects.get_or_create(user=visit.user, world=world)[0]
                Persona.objects.filter(pk=own.pk, character=None).update(character=node)
        cast[name] = node
    for member in sent.members:
        if news := _news(cast[member.name], member, Directory(visit.simulation)):
            update_node(node=cast[member.name], **news)
    return cast


def _news(node: Node, member: Member, directory: Directory) -> dict[str, Any]:
    """Return what the client knows of a character that the world does not."""
    news: dict[str, Any] = {}
    if member.description and not node.description:
        news["description"] = member.description
    has_room = len(node.aliases) < limits.WORDS_PER_LIST
    if (
        has_room
        and any(map(str.isalnum, member.title))
        and not directory.names.lookup(member.title)
    ):
        is_namesake = any(each.title == one_line(member.title) for each in directory.nodes.values())
        news |= (
            {} if is_namesake else {"title": member.title, "aliases": [*node.aliases, node.title]}
        )
    return news
