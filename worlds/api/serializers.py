from typing import Any

from rest_framework import serializers

from core import limits
from core.api.base import PageQuery
from core.api.fields import BoundedList, Choice, Input, note, words
from worlds.api.fields import Blankable, NodeRef, NodeRefs, StoryTime
from worlds.custom_calendar import KINDS
from worlds.models import Membership, Node, Role, Simulation, World


class LanguageField(Choice):
    def to_internal_value(self, data: Any) -> Any:
        """Accept tags such as `de-AT` and `zh_Hans` too."""
        if isinstance(data, str):
            data = data.replace("_", "-").partition("-")[0].lower()
        return super().to_internal_value(data)


class WorldChangeSerializer(Input):
    title = serializers.CharField(max_length=limits.NAME, required=False)
    description = note()
    language = LanguageField(World.Language.values, required=False)
    forgetting = serializers.BooleanField(required=False)
    forms_beliefs = serializers.BooleanField(required=False)
    review_proposals = serializers.BooleanField(required=False)
    model_reads = serializers.BooleanField(required=False)


class NewWorldSerializer(WorldChangeSerializer):
    slug = serializers.CharField(max_length=limits.SLUG, required=False)
    title = serializers.CharField(max_length=limits.NAME)
    clock = Choice(Simulation.Clock.values, required=False)


class WorldSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    slug = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    owner = serializers.CharField(source="owner.username")
    language = Choice(World.Language.values)
    forgetting = serializers.BooleanField()
    forms_beliefs = serializers.BooleanField()
    review_proposals = serializers.BooleanField()
    model_reads = serializers.BooleanField()
    clock = Choice(Simulation.Clock.values, source="main.clock")
    now = serializers.SerializerMethodField()
    url = serializers.CharField(source="get_absolute_url", help_text="Its page.")

    def get_now(self, world: World) -> str | None:
        return None if (now := world.main.now) is None else world.calendar.format(now)


class MonthSerializer(Input):
    name = serializers.CharField(max_length=limits.NAME)
    days = serializers.IntegerField()


class EraSerializer(Input):
    name = serializers.CharField(max_length=limits.NAME)
    first_year = serializers.IntegerField(
        required=False, allow_null=True, help_text="Without one, its years count down to the next."
    )


class LeapSerializer(Input):
    month = serializers.IntegerField(help_text="The number of the month that gains a day.")
    every = serializers.IntegerField(help_text="In each year that this divides.")


class CalendarSerializer(Input):
    kind = Choice(KINDS, default="invented")
    months = BoundedList(child=MonthSerializer(), max_length=limits.WORDS_PER_LIST, default=list)
    weekdays = words(default=list)
    eras = BoundedList(child=EraSerializer(), max_length=limits.WORDS_PER_LIST, default=list)
    leap = LeapSerializer(default=None, allow_null=True)
    today = serializers.CharField(
        max_length=limits.NAME,
        required=False,
        write_only=True,
        help_text="The present date in the new calendar. Default: the nearest to what it was.",
    )


class SimulationSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    slug = serializers.CharField()
    clock = Choice(Simulation.Clock.values)
    now = StoryTime(allow_null=True)
    turn = serializers.IntegerField(source="last_sequence")
    fork_of = serializers.CharField(source="parent.slug", allow_null=True)
    at_turn = serializers.IntegerField(source="forked_at", allow_null=True)
    url = serializers.CharField(source="get_absolute_url", help_text="Its page.")


class RoleSerializer(Input):
    role = Choice([Role.EDITOR.value, Role.VIEWER.value, Role.PLAYER.value])
    character = NodeRef(
        Node.Kind.CHARACTER,
        required=False,
        allow_null=True,
        help_text="A player's. They see only what it knows, in the simulation of this request.",
    )


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username")
    character = NodeRef(allow_null=True)
    simulation = serializers.CharField(source="simulation.slug", allow_null=True)

    class Meta:
        model = Membership
        fields = ["username", "role", "character", "simulation"]


class NodeQuery(PageQuery):
    world = serializers.CharField(required=False)
    kind = Choice(Node.Kind.values, required=False)


class NodeChangeSerializer(Input):
    title = serializers.CharField(max_length=limits.NAME, required=False)
    aliases = words(limits.NAME)
    subtype = Choice(Node.Subtype.values, required=False, allow_blank=True)
    description = note()
    is_narrator = serializers.BooleanField(required=False, help_text="Knows all that anyone does.")


class NewNodeSerializer(NodeChangeSerializer):
    world = serializers.CharField(max_length=limits.SLUG)
    kind = Choice(Node.Kind.values)
    slug = serializers.CharField(max_length=limits.SLUG + 1, required=False)
    title = serializers.CharField(max_length=limits.NAME)
    simulation = serializers.CharField(
        max_length=limits.SLUG,
        required=False,
        allow_null=True,
        help_text="Makes it exist in that simulation alone.",
    )


class NodeSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    world = serializers.CharField(source="world.slug")
    simulation = serializers.CharField(source="simulation.slug", allow_null=True)
    kind = Choice(Node.Kind.values)
    subtype = Blankable()
    slug = serializers.CharField()
    title = serializers.CharField()
    aliases = serializers.ListField(child=serializers.CharField())
    description = serializers.CharField()
    is_narrator = serializers.BooleanField()
    url = serializers.CharField(source="get_absolute_url", help_text="Its page.")


class SceneSerializer(Input):
    name = serializers.CharField(
        max_length=limits.NAME,
        required=False,
        allow_blank=True,
        help_text="Another name goes to that scene, which is made if it is new.",
    )
    place = NodeRef(Node.Kind.PLACE, required=False, allow_null=True)
    cast = NodeRefs(
        Node.Kind.CHARACTER,
        Node.Kind.FACTION,
        required=False,
        help_text="Who is present from now on.",
    )
