from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.text.words import normal_form
from characters.models import Quest
from characters.quests import decisions
from characters.quests.descriptions import QuestDescriber
from characters.quests.hooks import quests_of
from characters.quests.llm_wordings import enqueue_wordings
from core import limits
from core.api.base import PageQuery, page_of
from core.api.fields import Choice, Input, note
from core.errors import Invalid
from memories.api.base import CharacterEndpoint, MomentQuery
from skills.abilities import abilities_of
from worlds.api.fields import Blankable
from worlds.moments import LATEST


class QuestQuery(MomentQuery, PageQuery):
    status = Choice(Quest.Status.values, required=False)


class NewQuestSerializer(Input):
    title = serializers.CharField(max_length=limits.NAME)
    hook = note()
    skill = serializers.CharField(
        max_length=limits.NAME, required=False, help_text="The name of a skill that it serves."
    )


class QuestEndSerializer(Input):
    outcome = note(help_text="How it ended. It goes into the memory.")


class SourceSerializer(serializers.Serializer):
    kind = Choice(["memory", "claim", "skill", "secret"])
    id = serializers.UUIDField()
    text = serializers.CharField()


class QuestSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="quest.pk")
    kind = Choice(Quest.Kind.values, source="quest.kind")
    status = Choice(Quest.Status.values, source="quest.status")
    title = serializers.CharField(source="shown.title")
    hook = serializers.CharField(source="shown.hook")
    model = Blankable(help_text="The language model that worded it. Null for the rules.")
    sources = SourceSerializer(many=True)
    memory_id = serializers.UUIDField(
        source="quest.outcome_id", allow_null=True, help_text="The memory that completing it left."
    )


class QuestEndpoint(CharacterEndpoint):
    def quest(self, quest: Quest, status: int = 200) -> Response:
        [described] = QuestDescriber(self.visit.directory).describe([quest])
        return self.answer(QuestSerializer, described, status)


class Quests(QuestEndpoint):
    @extend_schema(
        operation_id="nodes_quests_list",
        parameters=[QuestQuery],
        responses=page_of(QuestSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the open hooks, and then the quests that have been decided on."""
        wanted, viewpoint = self.query(QuestQuery).get("status"), self.viewpoint()
        quests = [quest for quest in quests_of(viewpoint) if wanted in (None, quest.status)]
        described = QuestDescriber(self.visit.directory, viewpoint.moment).describe(quests)
        if viewpoint.moment == LATEST and not self.is_read_only:
            enqueue_wordings(self.visit, described)
        return self.page(QuestSerializer, described)

    @extend_schema(request=NewQuestSerializer, responses={201: QuestSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Write a quest of your own. It begins as accepted."""
        given = self.body(NewQuestSerializer)
        if name := given.pop("skill", None):
            skills = {normal_form(skill.name): skill for skill in abilities_of(self.latest).skills}
            if (skill := skills.get(normal_form(name))) is None:
                raise Invalid(_("%s has no such skill.") % self.node, field="skill")
            given["skill"] = skill
        return self.quest(decisions.write_quest(**self.whose, **given), 201)


class OneQuest(QuestEndpoint):
    @extend_schema(responses=QuestSerializer)
    def get(self, request: Request, slug: str, quest_id: UUID) -> Response:
        return self.quest(decisions.find_quest(self.latest, quest_id))


class Decide(QuestEndpoint):
    status = ""

    @extend_schema(request=None, responses=QuestSerializer)
    def post(self, request: Request, slug: str, quest_id: UUID) -> Response:
        """Accept or dismiss the quest. The decision can be changed until it is completed."""
        return self.quest(decisions.decide(quest_id=quest_id, status=self.status, **self.whose))


class Complete(QuestEndpoint):
    @extend_schema(request=QuestEndSerializer, responses=QuestSerializer)
    def post(self, request: Request, slug: str, quest_id: UUID) -> Response:
        """Complete the quest. This leaves a memory, and unblocks the quest's skill."""
        given = self.whose | self.body(QuestEndSerializer)
        return self.quest(decisions.complete(quest_id=quest_id, author=self.user, **given))
