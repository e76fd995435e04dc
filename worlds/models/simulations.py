import time
import uuid
from collections.abc import Collection, Set
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core import limits
from core.errors import NotFound
from core.ids import ordered_id
from worlds.models.worlds import World
from worlds.slugs import validate_slug

PAGES_WITH_A_PAST = ("characters", "knowledge")


class Simulation(models.Model):
    """One run of a world. All that is remembered belongs to one."""

    MAIN = "main"

    class Clock(models.TextChoices):
        STORY = "story", _("Story time: moves only when the story does")
        REAL = "real", _("Real time: follows the wall clock")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    world = models.ForeignKey(World, models.CASCADE, related_name="simulations")
    slug = models.CharField(_("slug"), max_length=limits.SLUG, validators=[validate_slug])
    clock = models.CharField(_("clock"), max_length=10, choices=Clock, default=Clock.STORY)
    story_time = models.BigIntegerField(null=True, blank=True)
    last_sequence = models.PositiveIntegerField(_("latest turn"), default=0)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="forks")
    forked_at = models.PositiveIntegerField(_("forked after turn"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    viewed_at = ""  # a past moment, which the addresses of its characters' pages keep to
    _node_ids: Set[uuid.UUID] = frozenset()

    class Meta:
        ordering = ["created_at", "id"]
        verbose_name = _("simulation")
        verbose_name_plural = _("simulations")
        constraints = [models.UniqueConstraint("world", "slug", name="simulation_slug_per_world")]

    def __str__(self) -> str:
        return f"{self.world} / {self.slug}"

    def get_absolute_url(self) -> str:
        return self.url("world")

    def url(self, name: str, *args: object) -> str:
        """The simulation is part of a page's address, so two tabs never write to each other's."""
        world = self.world.slug if self.is_main else f"{self.world.slug}~{self.slug}"
        address = reverse(name, args=[self.world.owner.username, world, *args])
        if self.viewed_at and address.split("/")[4] in PAGES_WITH_A_PAST:
            return reverse(
                name, args=[self.world.owner.username, f"{world}@{self.viewed_at}", *args]
            )
        return address

    @property
    def is_main(self) -> bool:
        return self.slug == self.MAIN

    @property
    def is_real(self) -> bool:
        return self.clock == self.Clock.REAL

    @property
    def now(self) -> int | None:
        """The clock's time. A story clock has none until a turn or the author sets it."""
        return int(time.time()) if self.is_real else self.story_time

    @property
    def present(self) -> int:
        """The time that something without a timestamp gets."""
        return self.opening if (now := self.now) is None else now

    @property
    def opening(self) -> int:
        """What stands in for the clock until it is set."""
        return int(time.time()) if (start := self.world.calendar.opening) is None else start

    @property
    def stamp(self) -> dict[str, Any]:
        """The fields of a `Dated` row that is written now."""
        return {"sequence": self.last_sequence, "story_time": self.now}

    def lock(self) -> None:
        """Wait for other writers, and see what they wrote. Every write to a run begins here."""
        rows = Simulation.objects.select_for_update(no_key=True)
        try:
            self.refresh_from_db(
                fields=["clock", "story_time", "last_sequence"], from_queryset=rows
            )
        except Simulation.DoesNotExist as error:
            raise NotFound from error
        self._node_ids = set()

    def has_node(self, node_id: uuid.UUID) -> bool:
        """Whether a node is visible here, and was not deleted while this waited for the lock."""
        if node_id not in self._node_ids:
            self._node_ids = set(self.world.nodes.filter(self.sees).values_list("pk", flat=True))
        return node_id in self._node_ids

    @property
    def sees(self) -> models.Q:
        """Of its world's nodes: the common ones, its own, and those of what it was forked from."""
        links = Simulation.inherited_nodes.through.objects.filter(simulation=self.pk)
        inherited = models.Q(pk__in=links.values("node"))
        return models.Q(simulation=None) | models.Q(simulation=self.pk) | inherited


class Dated(models.Model):
    """Something done by hand has a place in history too: the latest turn, and the clock."""

    sequence = models.PositiveIntegerField(_("after turn"))
    story_time = models.BigIntegerField(null=True, blank=True)  # none before the clock is set

    class Meta:
        abstract = True


class Forkable(models.Model):
    """A fork has a copy of its own, which still answers to the id that the first one had."""

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    origin = models.UUIDField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def origin_id(self) -> uuid.UUID:
        return self.origin or self.pk

    @classmethod
    def kin_of(cls, ids: Collection[uuid.UUID]) -> models.Q:
        """These rows, and the copies of each in every simulation."""
        origins = cls._default_manager.filter(pk__in=ids).exclude(origin=None)
        wanted = {*ids, *origins.values_list("origin", flat=True)}
        return models.Q(pk__in=wanted) | models.Q(origin__in=wanted)


class ClockMove(models.Model):
    """The author set the clock. Turns move it too, but they are their own record."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="clock_moves")
    sequence = models.PositiveIntegerField(_("after turn"))
    previous_time = models.BigIntegerField(null=True, blank=True)
    story_time = models.BigIntegerField()
    undoes_aging = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.simulation.world.calendar.format(self.story_time)
