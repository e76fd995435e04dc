from dataclasses import replace
from typing import Any

from rest_framework import serializers

from core import limits
from memories import ratings
from memories.knowledge import Viewpoint
from worlds.access import Visit
from worlds.api.base import NodeEndpoint, VisitEndpoint
from worlds.api.fields import StoryTime
from worlds.models import Node, Role
from worlds.moments import LATEST, Moment


class MomentQuery(serializers.Serializer):
    as_of = StoryTime(required=False, allow_null=True, help_text="As of this story time.")
    as_of_turn = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=0,
        max_value=2**31 - 1,
        help_text="As of this turn.",
    )


def moment_asked(endpoint: VisitEndpoint, body: dict[str, Any] | None = None) -> Moment:
    is_asked = not endpoint.request.query_params.keys().isdisjoint(["as_of", "as_of_turn"])
    given = {**(endpoint.query(MomentQuery) if is_asked else {}), **(body or {})}
    moment = Moment(given.get("as_of"), given.get("as_of_turn"))
    if moment != LATEST:
        # The past holds what a player's character has forgotten.
        endpoint.visit.require(Role.VIEWER)
    return moment


class CharacterEndpoint(NodeEndpoint):
    writes_one_simulation = True
    kind = Node.Kind.CHARACTER

    def find(self, **path: Any) -> Visit:
        visit = super().find(**path)
        visit.require_own_character(self.node)
        return visit

    @property
    def whose(self) -> dict[str, Any]:
        """Return the arguments that tell a service which character it acts on."""
        return {"character": self.node, "simulation": self.visit.simulation}

    @property
    def latest(self) -> Viewpoint:
        return Viewpoint.of(self.visit, self.node)

    def viewpoint(self, body: dict[str, Any] | None = None) -> Viewpoint:
        """Return the viewpoint as of the moment that the body or the query names."""
        return replace(self.latest, moment=moment_asked(self, body))


class RatesTexts(VisitEndpoint):
    """Has a write's texts rated before it takes the lock, so that its answer has the ratings."""

    rated_field: str

    def before_lock(self) -> None:
        given: Any = self.request.data
        items = given if isinstance(given, list) else [given]
        if len(items) <= limits.ENTRIES_PER_BATCH:
            texts = [item.get(self.rated_field) for item in items if isinstance(item, dict)]
            ratings.read_ahead(texts, self.visit.world.language)
