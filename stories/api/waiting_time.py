"""Endpoints for the time that a chat let pass, which ages nothing until it is accepted."""

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.fields import Input
from core.errors import Invalid
from memories.api.outputs import ChangeSerializer
from memories.services import aging_runs
from memories.services.aging_runs import AgingReport
from stories import waiting_time
from worlds import time_steps
from worlds.api.base import WorldEndpoint
from worlds.api.fields import StoryTime
from worlds.models import Role


class WaitingStepSerializer(serializers.Serializer):
    entry_id = serializers.UUIDField(source="pk")
    sequence = serializers.IntegerField()
    timestamp = StoryTime(source="story_time")
    seconds = serializers.IntegerField(source="step_seconds")


class WaitingTimeSerializer(serializers.Serializer):
    now = StoryTime(allow_null=True)
    steps = WaitingStepSerializer(many=True, help_text="Those that still wait.")
    counts = serializers.DictField(
        child=serializers.IntegerField(),
        source="report.counts",
        help_text="What accepting does to memories.",
    )
    changes = ChangeSerializer(many=True, source="report.changes")


class TakeBackSerializer(Input):
    entry_id = serializers.UUIDField(required=False, help_text="Without it, all are taken back.")


class WaitingTimeEndpoint(WorldEndpoint):
    writes_one_simulation = True
    role_to_read = Role.EDITOR

    def state(self, report: AgingReport | None = None) -> Response:
        simulation = self.visit.simulation
        steps = time_steps.waiting(simulation.turns.all())
        report = report or AgingReport(simulation.present)
        shown = {"now": simulation.now, "steps": steps, "report": report}
        return self.answer(WaitingTimeSerializer, shown)


class WaitingTime(WaitingTimeEndpoint):
    @extend_schema(responses=WaitingTimeSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """List the steps that wait, and what accepting them would do."""
        simulation = self.visit.simulation
        if time_steps.aging_limit(simulation) is None:
            return self.state()
        return self.state(aging_runs.preview(simulation=simulation, until=simulation.present))


class Accept(WaitingTimeEndpoint):
    @extend_schema(request=None, responses=WaitingTimeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Accept every waiting step, which ages every character."""
        return self.state(aging_runs.accept_steps(simulation=self.visit.simulation))


class TakeBack(WaitingTimeEndpoint):
    @extend_schema(request=TakeBackSerializer, responses=WaitingTimeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Take back waiting steps. Their entries stay, at the time before the step."""
        simulation, entries = self.visit.simulation, None
        if entry_id := self.body(TakeBackSerializer).get("entry_id"):
            entries = time_steps.waiting(simulation.turns.filter(pk=entry_id))
            if not entries.exists():
                raise Invalid(_("This line’s time is no longer waiting."), field="entry_id")
        waiting_time.take_back(simulation=simulation, entries=entries)
        return self.state()
