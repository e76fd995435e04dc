from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.fields import BoundedDict, Choice, Input, words
from memories.api.base import CharacterEndpoint, MomentQuery
from memories.api.outputs import ReactionsSerializer, texts
from memories.models.dispositions import QUALITIES
from memories.reactions import TriggerCheck
from memories.services.traits import set_traits, switch_states
from memories.traits import CONDITIONS
from worlds.api.fields import NodeRefs
from worlds.models import Role


class TraitsSerializer(Input):
    memory_quality = Choice(list(QUALITIES), default="average")
    trauma_filter = serializers.BooleanField(default=False)
    selective_memory = words(default=list, help_text="Topics that are soon forgotten.")
    memory_conditions = BoundedDict(
        child=serializers.CharField(max_length=limits.NAME),
        default=dict,
        help_text=f"For each state, one of {', '.join(CONDITIONS)}. Other text is kept as a note.",
    )
    not_computed = texts(read_only=True, help_text="The states whose effect is only a note.")


class StatesSerializer(Input):
    states = words(required=True)


class SwitchSerializer(Input):
    on = words()
    off = words()


class SceneAskSerializer(Input, MomentQuery):
    situation = serializers.CharField(max_length=limits.TEXT, allow_blank=True)
    involved = NodeRefs(required=False)


class MemoryTraits(CharacterEndpoint):
    @extend_schema(parameters=[MomentQuery], responses=TraitsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.answer(TraitsSerializer, self.viewpoint().traits)

    @extend_schema(request=TraitsSerializer, responses=TraitsSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace the traits from now on. What is left out gets its default."""
        given = self.body(TraitsSerializer)
        return self.answer(TraitsSerializer, set_traits(**self.whose, **given))

    @extend_schema(request=TraitsSerializer, responses=TraitsSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        given = self.body(TraitsSerializer, partial=True)
        return self.answer(TraitsSerializer, set_traits(**self.whose, **given))


class States(CharacterEndpoint):
    @extend_schema(parameters=[MomentQuery], responses=StatesSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Return the character's current states, such as drunk or injured."""
        return self.answer(StatesSerializer, self.viewpoint().traits)

    @extend_schema(request=StatesSerializer, responses=StatesSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace the states. They act on the entries that follow, and on skill checks."""
        given = self.body(StatesSerializer)
        return self.answer(StatesSerializer, set_traits(**self.whose, **given))

    @extend_schema(request=SwitchSerializer, responses=StatesSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Switch some states on or off, and leave the others."""
        given = self.body(SwitchSerializer)
        return self.answer(StatesSerializer, switch_states(**self.whose, **given))


class Reactions(CharacterEndpoint):
    role_to_write, only_reads = Role.PLAYER, True

    @extend_schema(request=SceneAskSerializer, responses=ReactionsSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """List the triggers that a situation fires, with their effects and their memories."""
        asked = self.body(SceneAskSerializer)
        viewpoint, involved = self.viewpoint(asked), asked.get("involved", ())
        reacting = TriggerCheck(viewpoint, asked["situation"], involved, self.visit.directory)
        return self.answer(ReactionsSerializer, {"results": reacting.reactions()})
