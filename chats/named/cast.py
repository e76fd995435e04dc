"""Finds the characters that a client names, and adds those that the world lacks."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.language import CODES, plain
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


def cast_of(visit: Visit, sent: SentChat) -> dict[str, Node]:
    """Return the character for each name. The user's is also under the empty name."""
    named = (m.name for m in sent.messages if m.role != NARRATOR)
    names = dict.fromkeys(
        filter(None, [sent.user, *(m.name for m in sent.members), sent.speaker, *named])
    )
    require_at_most(len(names), limits.NODES_PER_LIST, _("names"))
    cast = {name: node for name in names if (node := find(visit.directory, name))}
    if len(cast) < len(names) or any(_news(cast[m.name], m, visit.directory) for m in sent.members):
        cast = _add_missing(visit, sent, list(names))
    cast[""] = cast[sent.user] if sent.user else persona_of(visit)[0]
    if cast[""] in (cast[member.name] for member in sent.members):
        raise Invalid(_("The user and a member have the same name."), field="user")
    return cast


def find(directory: Directory, name: str) -> Node | None:
    """A title comes first, as a place or someone's alias may share it."""
    wanted = plain(one_line(name))
    titled = (
        node for node in directory.of_kind(Node.Kind.CHARACTER) if plain(node.title) == wanted
    )
    return next(titled, None) or directory.character_named(name)


@transaction.atomic
def _add_missing(visit: Visit, sent: SentChat, names: list[str]) -> dict[str, Node]:
    world, cast = visit.world, {}
    lock_world(world)
    if sent.detect_language and not world.nodes.exists():
        texts = sorted(sent.messages[:20], key=lambda message: message.role != USER)
        if (code := identify(" ".join(m.text for m in texts), "en").code) in CODES:
            update_world(world=world, language=code)
    for name in names:
        if (node := find(Directory(visit.simulation), name)) is None:
            node = create_node(world=world, kind=Node.Kind.CHARACTER, title=name)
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
    is_free = member.alias not in node.aliases and not directory.names.lookup(member.alias)
    if member.alias and is_free and len(node.aliases) < limits.WORDS_PER_LIST:
        news["aliases"] = [*node.aliases, member.alias]
    return news
