from django.conf import settings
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


MEMBERS_ROLES = [(role.value, role.label) for role in (Role.EDITOR, Role.VIEWER, Role.PLAYER)]


class Membership(models.Model):
    """The role in a world of a user who is not its owner."""

    world = models.ForeignKey(World, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(_("role"), max_length=10, choices=MEMBERS_ROLES)
    # Only a player has these two. In another simulation the character may know other things.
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


class Invitation(models.Model):
    """A single-use link that grants an account, a role in a world, or both."""

    digest = models.CharField(max_length=64, unique=True)
    # This is empty if the operator made the invitation on the command line.
    invited_by = models.ForeignKey(
        User, models.CASCADE, null=True, blank=True, related_name="invitations"
    )
    world = models.ForeignKey(
        World, models.CASCADE, null=True, blank=True, related_name="invitations"
    )
    role = models.CharField(_("role"), max_length=10, choices=MEMBERS_ROLES, blank=True)
    character = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="+")
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, null=True, blank=True, related_name="+"
    )
    expires_at = models.DateTimeField(_("expires"))

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.world or _('Account')} ({self.expires_at:%Y-%m-%d})"

    @property
    def makes_account(self) -> bool:
        """Say whether it can create an account. Only administrators bypass closed registration."""
        inviter = self.invited_by
        return settings.OPEN_REGISTRATION or inviter is None or inviter.is_superuser
