from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.fields import BoundedList, Choice, Input
from core.errors import Conflict, Invalid
from stories.branches.api import PROGRESS
from stories.corrections import kinds
from stories.corrections.merge import merge_characters
from stories.corrections.scenes import set_scene_witnesses
from stories.corrections.split import split_character
from worlds.api.base import NodeEndpoint
from worlds.api.fields import NodeRef, NodeRefs
from worlds.api.serializers import NodeSerializer
from worlds.models import Node, Role, Scene, Simulation
from worlds.slugs import normal_slug


class CharacterMergeSerializer(Input):
    into = NodeRef(Node.Kind.CHARACTER, help_text="The character who is kept.")


class SceneRefSerializer(Input):
    story = serializers.CharField(max_length=limits.SLUG, help_text="Its slug.")
    name = serializers.CharField(max_length=limits.NAME, allow_blank=True)


class SplitSerializer(Input):
    names = BoundedList(
        child=serializers.CharField(max_length=limits.NAME),
        max_length=limits.WORDS_PER_LIST + 1,
        required=False,
        help_text="The names and aliases that go to the new character.",
    )
    title = serializers.CharField(
        max_length=limits.NAME, required=False, help_text="Default: the first of `names`."
    )
    scenes = BoundedList(
        child=SceneRefSerializer(),
        max_length=limits.NODES_PER_LIST,
        required=False,
        help_text="Scenes that go to the new character, whatever their text says.",
    )


class SplitResultSerializer(serializers.Serializer):
    character = NodeSerializer()
    moved = serializers.IntegerField(help_text="Entries that went to the new character.")
    unclear = serializers.IntegerField(help_text="Entries that stayed, for want of a clear name.")


class KindChangeSerializer(Input):
    to = Choice([kind.value for kind in kinds.KINDS])
    confirm = serializers.BooleanField(default=False, help_text="Accepts what `GET` lists.")


class LossesSerializer(serializers.Serializer):
    lines = serializers.IntegerField(help_text="Entries that lose their speaker.")
    witnessed = serializers.IntegerField(help_text="Entries that lose a witness.")
    memories = serializers.IntegerField()
    beliefs = serializers.IntegerField()
    skills = serializers.IntegerField()


class SceneWitnessesSerializer(Input):
    scene = serializers.CharField(max_length=limits.NAME, allow_blank=True, help_text="Its name.")
    add = NodeRefs(Node.Kind.CHARACTER, required=False)
    remove = NodeRefs(Node.Kind.CHARACTER, required=False)


class RecastSerializer(serializers.Serializer):
    changed = serializers.IntegerField(help_text="Entries that have other witnesses now.")
    withheld = serializers.IntegerField(help_text="Private entries, which nobody was added to.")
    still_spoken = serializers.IntegerField(help_text="Lines of those who were removed.")


def _scene_named(simulation: Simulation, story: str, name: str, field: str) -> Scene:
    if scene := simulation.scenes.filter(story__slug=normal_slug(story), name=name).first():
        return scene
    raise Invalid(_("This story has no such scene."), field=field)


class CharacterMerge(NodeEndpoint):
    kind = Node.Kind.CHARACTER

    @extend_schema(
        parameters=[PROGRESS], request=CharacterMergeSerializer, responses=NodeSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        """Merge this character into another, in every simulation. This cannot be undone."""
        keep, here = self.body(CharacterMergeSerializer)["into"], self.visit.simulation
        kept = merge_characters(keep=keep, drop=self.node, author=self.user, within=here)
        return self.answer(NodeSerializer, kept)


class CharacterSplit(NodeEndpoint):
    kind = Node.Kind.CHARACTER

    @extend_schema(
        parameters=[PROGRESS], request=SplitSerializer, responses={201: SplitResultSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make a new character of some of this one's names and scenes."""
        given, here = self.body(SplitSerializer), self.visit.simulation
        given["scenes"] = [_scene_named(here, **s, field="scenes") for s in given.get("scenes", ())]
        split = split_character(character=self.node, author=self.user, within=here, **given)
        return self.answer(SplitResultSerializer, split, 201)


class CharacterKind(NodeEndpoint):
    kind = Node.Kind.CHARACTER
    role_to_read = Role.EDITOR

    @extend_schema(responses=LossesSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Count what the character would lose by becoming a place or an object."""
        return self.answer(LossesSerializer, kinds.losses_of(self.node))

    @extend_schema(parameters=[PROGRESS], request=KindChangeSerializer, responses=NodeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Turn the character into a place or an object. This cannot be undone."""
        given, here = self.body(KindChangeSerializer), self.visit.simulation
        if not given["confirm"]:
            detail = kinds.describe_losses(self.node) + " " + _("Send `confirm` to go ahead.")
            raise Conflict(detail, code="confirmation_needed", field="confirm")
        node = kinds.change_kind(
            character=self.node, kind=given["to"], author=self.user, within=here
        )
        return self.answer(NodeSerializer, node)


class SceneWitnesses(NodeEndpoint):
    writes_one_simulation = True
    kind = Node.Kind.STORY

    @extend_schema(request=SceneWitnessesSerializer, responses=RecastSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Add and remove witnesses of a scene's entries. Nobody is added to a private entry."""
        given = self.body(SceneWitnessesSerializer)
        scene = _scene_named(self.visit.simulation, self.node.slug, given.pop("scene"), "scene")
        recast = set_scene_witnesses(scene=scene, author=self.user, **given)
        return self.answer(RecastSerializer, recast)
