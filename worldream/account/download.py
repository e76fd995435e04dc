"""Collects everything that is stored about one user, as data for JSON."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.apps import apps
from django.core import serializers
from django.db import models
from django.db.models import Q
from django.utils import timezone

from chats.models import Persona, TranscriptLine
from core.models import User
from profiles import suggestions
from profiles.services import profiles_of
from relations.companions import Companionship
from relations.models import Relationship
from relations.vector import SignalEvidence
from worlds.models import Turn, World

FORMAT = 1


def personal_data(user: User) -> dict[str, Any]:
    account = ("username", "first_name", "last_name", "email", "date_joined", "last_login")
    token = ("name", "prefix", "read_only", "world_id", "expires_at", "created_at", "last_used_at")
    return {
        "format": FORMAT,
        "exported_at": timezone.now(),
        "account": {name: getattr(user, name) for name in account},
        "profiles": profiles_of(user),
        "suggestions": list(suggestions.waiting(user).values("field", "value", "quote", "made_by")),
        "relationships": [_relationship(row) for row in user.relationships.all()],
        "tokens": list(user.tokens.values(*token)),
        "notifications": list(user.notifications.values("text", "is_read", "created_at")),
        "memberships": list(user.memberships.values("role", title=models.F("world__title"))),
        "imports": list(user.imports.values("name", "format", "state", "created_at")),
        "chats": [chat for persona in user.personas.all() for chat in _chats(persona)],
        "worlds": [dict(_tables(world)) for world in user.worlds.all()],
    }


def _relationship(relationship: Relationship) -> dict[str, Any]:
    fields = ("session_id", "title", "created_at", "source", "messages", "signals", "corrections")
    conversations = list(relationship.conversations.values(*fields, "resilience_type", "evidence"))
    return {
        "counterpart": relationship.counterpart,
        "world": relationship.simulation and str(relationship.simulation),
        "vector": Companionship(relationship).course.vector,
        "conversations": [
            {**row, "evidence": [SignalEvidence(*found)._asdict() for found in row["evidence"]]}
            for row in conversations
        ],
        "layers": [
            {"origin": version.origin, "created_at": version.created_at, **version.texts}
            for version in relationship.versions.all()
        ],
    }


def _chats(persona: Persona) -> Iterator[dict[str, Any]]:
    """Yield the user's part in chats in another's world. Their own worlds are exported whole."""
    if persona.world.owner_id == persona.user_id or persona.story is None:
        return
    theirs = persona.story.turns.exclude(type=Turn.Type.NOTE)
    sent = TranscriptLine.objects.filter(transcript__persona=persona).values("turns")
    heard = Q(witnesses=persona.character) if persona.character else Q()
    theirs = theirs.filter(Q(pk__in=sent) | heard)
    rows = theirs.distinct().select_related("scene__simulation", "speaker")
    for scene, lines in groupby(rows.order_by("scene_id", "sequence"), lambda turn: turn.scene):
        yield {
            "world": persona.world.title,
            "simulation": scene.simulation.slug,
            "name": scene.name,
            "lines": [
                {
                    "speaker": turn.speaker.title if turn.speaker else turn.former_speaker,
                    "text": turn.body,
                    "set_aside": turn.is_set_aside,
                    "created_at": turn.created_at,
                }
                for turn in lines
            ],
        }


def _tables(world: World) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Yield each table whose rows need the world. It follows the schema, and so misses none."""
    for model in apps.get_models():
        if (path := _path_to_world(model)) is not None:
            links = [field.name for field in model._meta.many_to_many]
            lookup = {"__".join([*path, "pk"]): world.pk}
            rows = model._default_manager.filter(**lookup).prefetch_related(*links)
            wanted = [f.name for f in model._meta.fields if not isinstance(f, models.BinaryField)]
            dumped = serializers.serialize("python", rows, fields=wanted + links)
            yield model._meta.label_lower, [{"id": row["pk"], **row["fields"]} for row in dumped]


def _path_to_world(model: Any) -> list[str] | None:
    if model is World:
        return []
    owners = (f for f in model._meta.fields if isinstance(f, models.ForeignKey) and not f.null)
    paths = ((field.name, _path_to_world(field.related_model)) for field in owners)
    return min(([name, *rest] for name, rest in paths if rest is not None), key=len, default=None)
