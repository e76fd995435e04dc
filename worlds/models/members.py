from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from core.models import User
from worlds.models.nodes import Node
from worlds.models.simulations import Simulation
from worlds.models.worlds import World


class Role(models.TextChoices):
    PLAYER = "player", _("Player")
    VIEWER = "viewer", _("Viewer")
    EDITOR = "editor", _("Editor")
    OWNER = "owner", _("Owner")


class Membership(models.Model):
    """Someone other than the owner who has a part in a world."""

    world = models.ForeignKey(World, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(
        _("role"),
        max_length=10,
        choices=[(role.value, role.label) for role in (Role.EDITOR, Role.VIEWER, Role.PLAYER)],
    )
    # A player's. In another simulation, the same character may know what this one must not.
    character = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="+")
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, null=True, blank=True, related_name="+"
    )

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint("world", "user", name="one_membership"),
            models.CheckConstraint(condition=~Q(role="owner"), name="owner_is_no_member"),
            models.CheckConstraint(
                condition=Q(role="player", character__isnull=False, simulation__isnull=False)
                | (~Q(role="player") & Q(character=None, simulation=None)),
                name="a_player_plays_a_character",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user} ({self.get_role_display()})"
