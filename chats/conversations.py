"""Saves a chat to the user's relationship. A long pause ends a conversation."""

from contextlib import suppress
from datetime import timedelta
from itertools import pairwise

from celery import Task
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from chats import tasks
from chats.models import ConversationSource, Persona
from core import jobs, limits, removals
from core.errors import NotFound
from core.models import User
from memories.models import Remembrance
from relations.companions import relationship_with
from relations.models import Conversation, Relationship
from relations.services import conversations
from relations.services.conversations import ASSISTANT, USER, Saved
from stories.entries import delete_entries
from worlds import access
from worlds.access import Visit
from worlds.models import Node, Role, Scene, Simulation, Turn
from worlds.services.worlds import lock_world

IDLE = timedelta(minutes=30)


def relationship_in(visit: Visit, character: Node) -> Relationship:
    is_assistant = visit.user.personas.filter(assistant=character).exists()
    return relationship_with(visit.user, *(() if is_assistant else (visit, character)))


def save_when_idle(visit: Visit, character: Node, scene: Scene) -> None:
    jobs.debounce(*_idle_job(character, scene), user=visit.user, by=IDLE)


def _idle_job(character: Node, scene: Scene) -> tuple[Task, str]:
    return tasks.save_idle_chat, f"{scene.pk}:{character.pk.hex}"


def save_idle(scene_id: str, character_id: str) -> None:
    scene = Scene.objects.filter(pk=scene_id).select_related("simulation__world").first()
    persona = scene and Persona.objects.filter(story=scene.story_id).first()
    if scene and persona and (character := Node.objects.filter(pk=character_id).first()):
        with suppress(NotFound):  # The user has left the world.
            visit = access.visit(persona.user, scene.simulation.world, scene.simulation.slug)
            save(visit, character, scene)


@transaction.atomic
def save(visit: Visit, character: Node, scene: Scene) -> Saved | None:
    """Save or update the chat's latest conversation. Return None if the user was silent."""
    visit.simulation.lock()
    jobs.cancel(*_idle_job(character, scene))
    times = scene.turns.reverse().values_list("sequence", "created_at")[: limits.MESSAGES]
    if not (latest := list(times)):
        return None
    pauses = (later for later, earlier in pairwise(latest) if later[1] - earlier[1] >= IDLE)
    span = {"first": next(pauses, latest[-1])[0], "last": latest[0][0]}
    if not (messages := messages_in(ConversationSource(scene=scene, **span).turns, visit.user)):
        return None
    name = _("%(chat)s, from entry %(first)d") % {"chat": scene.name[:100], **span}
    run = "" if visit.simulation.is_main else f" ({visit.simulation.slug[:50]})"
    relationship = relationship_in(visit, character)
    sources = ConversationSource.objects.filter(conversation__relationship=relationship.pk)
    same = sources.filter(scene=scene, last__gte=span["first"]).first()
    session_id = same.conversation.session_id if same else name + run
    saved = conversations.save_conversation(
        relationship=relationship, session_id=session_id, messages=messages, read_later=True
    )
    ConversationSource.objects.update_or_create(
        conversation=saved.conversation, defaults={"scene": scene, **span}
    )
    return saved


def follow(lost: QuerySet[Remembrance]) -> None:
    """Queue an update of the saved conversations that hold a copy of these changing lines."""
    span = (OuterRef("first"), OuterRef("last"))
    within = lost.filter(turn__scene=OuterRef("scene"), sequence__range=span)
    sources = ConversationSource.objects.filter(scene__in=lost.values("turn__scene"))
    for pk in sources.filter(Exists(within)).values_list("pk", flat=True):
        jobs.enqueue(tasks.update_conversation, pk, user=None)


def rewind(simulation: Simulation, turn: int) -> None:
    follow(simulation.remembrances.filter(sequence__gt=turn))
    ConversationSource.objects.filter(scene__simulation=simulation, last__gt=turn).update(last=turn)


@transaction.atomic
def update_copy(source_id: int) -> None:
    if (source := ConversationSource.objects.filter(pk=source_id).first()) is None:
        return
    if source.scene:
        source.scene.simulation.lock()
    conversation, relationship = source.conversation, source.conversation.relationship
    if messages := messages_in(source.turns, relationship.user):
        conversations.save_conversation(
            relationship=relationship,
            session_id=conversation.session_id,
            messages=messages,
            read_later=True,
        )
    else:
        conversations.delete_conversation(conversation=conversation, for_good=False)


def messages_in(turns: QuerySet[Turn], user: User) -> list[dict[str, str]]:
    own = set(user.personas.values_list("character", flat=True))
    spoken = turns.filter(memory_erased=False, set_aside_at=None, type=Turn.Type.DIALOG)
    messages = [
        {"role": USER if speaker in own else ASSISTANT, "content": body}
        for speaker, body in spoken.exclude(speaker=None).values_list("speaker", "body")
    ][-limits.MESSAGES :]
    return messages if any(message["role"] == USER for message in messages) else []


def delete_chats(relationship: Relationship, conversation: Conversation | None) -> None:
    """Delete the entries that one conversation is a copy of or, with None, all chats of the two."""
    user = relationship.user
    if (simulation := relationship.simulation) and (character := relationship.character):
        access.visit(user, simulation.world, simulation.slug).require(Role.EDITOR)
        world, simulations = simulation.world, [simulation]
    elif (home := user.personas.exclude(assistant=None).first()) and home.assistant:
        world, character = home.world, home.assistant
        simulations = list(world.simulations.all())
    else:
        return
    lock_world(world)
    copied = ConversationSource.objects.filter(conversation__relationship=relationship.pk)
    if conversation is None:
        doomed = _chats_of_two(user, character, copied)
    elif source := copied.filter(conversation=conversation).first():
        doomed = source.turns
    else:
        return
    ids, for_good = doomed.values_list("pk", flat=True), {"with_entry": True, "in_forks": False}
    removals.record(removals.Kind.MEMORY_OF_ENTRY, *ids, owner=world.owner, **for_good)
    for each in simulations:
        delete_entries(simulation=each, entries=doomed, author=user)


def _chats_of_two(
    user: User, character: Node, copied: QuerySet[ConversationSource]
) -> QuerySet[Turn]:
    """Return the entries of their chats. Group chats belong to others too, and are left out."""
    own = Q(story__in=user.personas.values("story")) | Q(pk__in=copied.values("scene"))
    personas = user.personas.exclude(character=None).values("character")
    others = character.world.nodes.exclude(pk=character.pk).exclude(pk__in=personas)
    scenes = Scene.objects.filter(own, turns__witnesses=character)
    return Turn.objects.filter(scene__in=scenes.exclude(stagings__cast__in=others))
