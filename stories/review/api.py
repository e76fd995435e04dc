from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import PageQuery, page_of
from core.api.fields import Input
from stories.review.answers import choices_for, settle
from stories.review.questions import Question, questions_about
from worlds.api.base import NodeEndpoint
from worlds.models import Node, Role


class ReviewQuestionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField(help_text="`witness`, `speaker`, `person` or `same`.")
    character = serializers.CharField(source="character.handle")
    other = serializers.CharField(source="other.handle", allow_null=True)
    entries = serializers.SerializerMethodField()
    answers = serializers.SerializerMethodField()

    def get_entries(self, question: Question) -> list[str]:
        return [str(turn.pk) for turn in question.turns]

    def get_answers(self, question: Question) -> list[str]:
        return [value for value, _label in choices_for(question)]


class ReviewAnswerSerializer(Input):
    id = serializers.IntegerField()
    answer = serializers.CharField(max_length=limits.NAME)


class Review(NodeEndpoint):
    kind = Node.Kind.STORY
    role_to_read = Role.EDITOR

    @extend_schema(
        operation_id="story_review_list",
        parameters=[PageQuery],
        responses=page_of(ReviewQuestionSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the doubtful guesses about a story, those that affect the most entries first."""
        return self.page(
            ReviewQuestionSerializer, questions_about(self.visit.simulation, self.node)
        )

    @extend_schema(
        operation_id="story_review_answer", request=ReviewAnswerSerializer, responses={204: None}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Settle one question with one of its `answers`."""
        given, simulation = self.body(ReviewAnswerSerializer), self.visit.simulation
        settle(
            simulation=simulation,
            story=self.node,
            question_id=given["id"],
            answer=given["answer"],
            author=self.user,
        )
        return Response(status=204)
