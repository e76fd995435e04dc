from typing import Any

from rest_framework import serializers

from memories.knowledge import Moment, Viewpoint
from worlds.api.base import NodeEndpoint
from worlds.api.fields import StoryTime
from worlds.models import Node


class MomentQuery(serializers.Serializer):
    as_of = StoryTime(required=False, allow_null=True, help_text="As of this story time.")
    as_of_turn = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=0,
        max_value=2**31 - 1,
        help_text="As of this turn.",
    )


class CharacterEndpoint(NodeEndpoint):
    kind = Node.Kind.CHARACTER

    @property
    def whose(self) -> dict[str, Any]:
        """The arguments by which a service is told whom it acts on."""
        return {"character": self.node, "simulation": self.visit.simulation}

    @property
    def latest(self) -> Viewpoint:
        return Viewpoint(self.node, self.visit.simulation)

    def viewpoint(self, body: dict[str, Any] | None = None) -> Viewpoint:
        """As of the moment that the body or the query names."""
        is_asked = not self.request.query_params.keys().isdisjoint(["as_of", "as_of_turn"])
        given = {**(self.query(MomentQuery) if is_asked else {}), **(body or {})}
        moment = Moment(given.get("as_of"), given.get("as_of_turn"))
        return Viewpoint(self.node, self.visit.simulation, moment)
