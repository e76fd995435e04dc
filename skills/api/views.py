from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import PageQuery, page_of
from core.errors import Invalid
from memories.api.base import CharacterEndpoint, MomentQuery
from memories.api.outputs import MemorySerializer
from memories.knowledge import load
from skills.abilities import Abilities, abilities_of, memories_of
from skills.api import serializers as shapes
from skills.memory_details import cards_of
from skills.models import Skill
from skills.services import practice, records
from skills.triggers import Circumstances
from worlds.models import Role
from worlds.moments import LATEST


class SkillEndpoint(CharacterEndpoint):
    @property
    def abilities(self) -> Abilities:
        return abilities_of(self.latest)

    def skill(self, skill: Skill, status: int = 200) -> Response:
        return self.answer(shapes.SkillSerializer, self.abilities.skill(skill.pk), status)


class Skills(SkillEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(
        operation_id="nodes_skills_list",
        parameters=[MomentQuery],
        responses=shapes.AbilitiesSerializer,
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.answer(shapes.AbilitiesSerializer, abilities_of(self.viewpoint()))

    @extend_schema(request=shapes.SkillSerializer, responses={201: shapes.SkillSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Add a skill. With a level it is a primary skill, and without one it is being learned."""
        skill = records.add_skill(**self.whose, **self.body(shapes.SkillSerializer))
        return self.skill(skill, 201)


class OneSkill(SkillEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[MomentQuery], responses=shapes.SkillSerializer)
    def get(self, request: Request, slug: str, name: str) -> Response:
        return self.answer(shapes.SkillSerializer, abilities_of(self.viewpoint()).skill(name))

    @extend_schema(request=shapes.SkillSerializer, responses=shapes.SkillSerializer)
    def patch(self, request: Request, slug: str, name: str) -> Response:
        """Change a skill. Fields that are left out keep their values."""
        skill = self.abilities.skill(name)
        edits = self.body(shapes.SkillSerializer, partial=True)
        if edits.get("last_used", 0) == skill.last_used:  # It was sent back unchanged.
            edits.pop("last_used", None)
        return self.skill(records.revise(row=skill, **edits))

    @extend_schema(request=shapes.SkillSerializer(partial=True), responses=shapes.SkillSerializer)
    def put(self, request: Request, slug: str, name: str) -> Response:
        """Change a skill, exactly as PATCH does."""
        return self.patch(request, slug, name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, name: str) -> Response:
        """Remove a skill. The memories of learning and using it stay."""
        records.remove(row=self.abilities.skill(name))
        return Response(status=204)


class Train(SkillEndpoint):
    @extend_schema(request=shapes.TrainSerializer, responses=shapes.TrainedSerializer)
    def put(self, request: Request, slug: str, name: str) -> Response:
        """Add progress and record a memory. Every 100 points make a level; the rest is kept."""
        skill, given = self.abilities.skill(name), self.body(shapes.TrainSerializer)
        training = practice.train(skill=skill, author=self.user, **given)
        trained = self.show(shapes.SkillSerializer, self.abilities.skill(skill.pk))
        return Response(trained | self.show(shapes.OutcomeSerializer, training))


class SkillCheck(SkillEndpoint):
    role_to_write, only_reads = Role.PLAYER, True

    @extend_schema(request=shapes.CheckAskSerializer, responses=shapes.CheckSerializer)
    def post(self, request: Request, slug: str, name: str) -> Response:
        """Return the effective level of a skill or subskill, and each modifier that applied."""
        asked = self.body(shapes.CheckAskSerializer)
        abilities = abilities_of(viewpoint := self.viewpoint(asked))
        subject, skill = abilities.subject(name)
        given = Circumstances(asked.get("states", viewpoint.traits.states), asked.get("facts"))
        result = {"check": abilities.check(subject, given), "recorded": False, "memory": None}
        if asked["record"]:
            self.visit.require(Role.EDITOR)
            if viewpoint.moment != LATEST:
                raise Invalid(_("A check of an earlier moment cannot be recorded."), field="record")
            if skill:
                note = asked.get("note", "")
                memory = practice.record_use(skill=skill, note=note, author=self.user)
                result |= {"recorded": True, "memory": memory}
        return self.answer(shapes.CheckSerializer, result)


class SkillMemories(CharacterEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[MomentQuery, PageQuery], responses=page_of(MemorySerializer))
    def get(self, request: Request, slug: str, name: str) -> Response:
        """List the memories of learning and using a skill, newest first."""
        view = self.viewpoint()
        rows = memories_of(view, abilities_of(view).skill(name))
        return self.page(MemorySerializer, rows, lambda page: cards_of(view, load(view, page)))


class Conditions(SkillEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(
        operation_id="nodes_skill_conditions_list",
        parameters=[MomentQuery, PageQuery],
        responses=page_of(shapes.ConditionSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.page(shapes.ConditionSerializer, abilities_of(self.viewpoint()).conditions)

    @extend_schema(request=shapes.ConditionSerializer, responses={201: shapes.ConditionSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Add a condition. If its trigger or effect cannot be parsed, `computed` is false."""
        added = records.add_condition(**self.whose, **self.body(shapes.ConditionSerializer))
        return self.answer(shapes.ConditionSerializer, added, 201)


class OneCondition(SkillEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[MomentQuery], responses=shapes.ConditionSerializer)
    def get(self, request: Request, slug: str, name: str) -> Response:
        condition = abilities_of(self.viewpoint()).condition(name)
        return self.answer(shapes.ConditionSerializer, condition)

    @extend_schema(request=shapes.ConditionSerializer, responses=shapes.ConditionSerializer)
    def patch(self, request: Request, slug: str, name: str) -> Response:
        """Change a condition. Fields that are left out keep their values."""
        condition = self.abilities.condition(name)
        edits = self.body(shapes.ConditionSerializer, partial=True)
        return self.answer(shapes.ConditionSerializer, records.revise(row=condition, **edits))

    @extend_schema(
        request=shapes.ConditionSerializer(partial=True), responses=shapes.ConditionSerializer
    )
    def put(self, request: Request, slug: str, name: str) -> Response:
        """Change a condition, exactly as PATCH does."""
        return self.patch(request, slug, name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, name: str) -> Response:
        records.remove(row=self.abilities.condition(name))
        return Response(status=204)
