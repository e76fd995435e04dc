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
    """One run of a world. Every entry, memory and belief belongs to one simulation."""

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

    viewed_at = ""  # the past moment being viewed, which links to character pages carry along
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
        """Return a page's URL. It names the simulation, so two tabs can show different ones."""
        world = self.world.slug if self.is_main else f"{self.world.slug}~{self.slug}"
        owner = self.world.owner.username
        address = reverse(name, args=[owner, world, *args])
        if self.viewed_at and address.split("/")[4] in PAGES_WITH_A_PAST:
            return reverse(name, args=[owner, f"{world}@{self.viewed_at}", *args])
        return address

    @property
    def is_main(self) -> bool:
        return self.slug == self.MAIN

    @property
    def is_real(self) -> bool:
        return self.clock == self.Clock.REAL

    @property
    def now(self) -> int | None:
        """Return the clock's time. A story clock has none until a turn or the author sets it."""
        return int(time.time()) if self.is_real else self.story_time

    @property
    def present(self) -> int:
        """Return the time to give to something that has no timestamp."""
        return self.opening if (now := self.now) is None else now

    @property
    def opening(self) -> int:
        """Return the time that stands in for the clock until it is set."""
        return int(time.time()) if (start := self.world.calendar.opening) is None else start

    @property
    def stamp(self) -> dict[str, Any]:
        """Return the field values for a `Dated` row that is written now."""
        return {"sequence": self.last_sequence, "story_time": self.now}

    def lock(self) -> None:
        """Wait for other writers and reload the clock. Every write to a simulation begins here."""
        fields = ["clock", "story_time", "last_sequence"]
        rows = Simulation.objects.select_for_update(no_key=True)
        try:
            self.refresh_from_db(fields=fields, from_queryset=rows)
        except Simulation.DoesNotExist as error:
            raise NotFound from error
        self._node_ids = set()

    def has_node(self, node_id: uuid.UUID) -> bool:
        """Say whether a node is visible here and was not deleted before the lock was taken."""
        if node_id not in self._node_ids:
            nodes = self.world.nodes.filter(self.node_filter)
            self._node_ids = set(nodes.values_list("pk", flat=True))
        return node_id in self._node_ids

    @property
    def node_filter(self) -> models.Q:
        """Return a filter for the world's shared nodes, and this one's own and inherited nodes."""
        links = Simulation.inherited_nodes.through.objects.filter(simulation=self.pk)
        inherited = models.Q(pk__in=links.values("node"))
        return models.Q(simulation=None) | models.Q(simulation=self.pk) | inherited


class Dated(models.Model):
    """The base of rows that record the latest turn and the clock's time when they were written."""

    sequence = models.PositiveIntegerField(_("after turn"))
    story_time = models.BigIntegerField(null=True, blank=True)  # null before the clock is set

    class Meta:
        abstract = True


class Forkable(models.Model):
    """The base of rows that a fork copies. A copy can still be found by the original's id."""

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    origin = models.UUIDField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def origin_id(self) -> uuid.UUID:
        return self.origin or self.pk

    @classmethod
    def copies_of(cls, ids: Collection[uuid.UUID]) -> models.Q:
        """Return a filter for these rows and their copies in every simulation."""
        origins = cls._default_manager.filter(pk__in=ids).exclude(origin=None)
        wanted = {*ids, *origins.values_list("origin", flat=True)}
        return models.Q(pk__in=wanted) | models.Q(origin__in=wanted)


class ClockMove(models.Model):
    """A record that the author set the clock. Turns move the clock too, but leave no such row."""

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
