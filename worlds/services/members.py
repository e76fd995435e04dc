"""Manages a world's members and invitations."""

import secrets
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from core import accounts, notifications, removals
from core.errors import Conflict, Forbidden, Invalid, NotFound, validate
from core.models import User
from core.tokens import digest_of
from worlds.access import RANKS
from worlds.directory import require_visible
from worlds.models import Invitation, Membership, Node, Role, Simulation, World
from worlds.services.worlds import lock_world

INVITATION_LASTS = timedelta(days=7)
ROLE_FIELDS = ("role", "character", "simulation")


class Invited(NamedTuple):
    invitation: Invitation
    path: str  # It contains the secret.


@transaction.atomic
def set_member(*, world: World, username: str, **part: Any) -> Membership:
    lock_world(world)
    if (user := accounts.find_user(username)) is None:
        raise Invalid(_("There is no account with this name."), field="username")
    user.lock()
    if user.pk == world.owner_id:
        raise Invalid(_("This is the world's owner."), field="username")
    part = _validate_role(world, **part)
    if part["character"]:
        notifications.withdraw(subjects=world.nodes.values_list("pk", flat=True), user=user)
    return Membership.objects.update_or_create(world=world, user=user, defaults=part)[0]


@transaction.atomic
def remove_member(*, membership: Membership) -> None:
    lock_world(membership.world)
    subjects = membership.world.nodes.values_list("pk", flat=True)
    notifications.withdraw(subjects=subjects, user=membership.user)
    removals.record(removals.Kind.MEMBERSHIP, membership.world_id, owner=membership.user)
    membership.delete()


@transaction.atomic
def invite(*, by: User | None, world: World | None = None, **part: Any) -> Invited:
    """Create an invitation. Without a world, it grants only an account."""
    if world:
        lock_world(world)
    Invitation.objects.filter(expires_at__lte=timezone.now()).delete()
    key = secrets.token_urlsafe(24)
    invitation = Invitation.objects.create(
        digest=digest_of(key),
        invited_by=by,
        world=world,
        expires_at=timezone.now() + INVITATION_LASTS,
        **(_validate_role(world, **part) if world else {}),
    )
    return Invited(invitation, reverse("join", args=[key]))


def open_invitations() -> QuerySet[Invitation]:
    rows = Invitation.objects.filter(expires_at__gt=timezone.now())
    return rows.exclude(invited_by__is_active=False).select_related("character", "simulation")


def find_invitation(key: str) -> Invitation:
    if (invitation := open_invitations().filter(digest=digest_of(key)).first()) is None:
        raise _invitation_gone()
    return invitation


def withdraw_invitation(*, world: World | None, invitation_id: int) -> None:
    if not Invitation.objects.filter(world=world, pk=invitation_id).delete()[0]:
        raise NotFound


@transaction.atomic
def accept_invitation(*, invitation: Invitation, user: User) -> None:
    """Spend an invitation. One that would lower the user's role is refused, and stays usable."""
    if world := invitation.world:
        lock_world(world)
    if would_demote(invitation, user):
        raise Conflict(_("You have a higher role in this world already."), code="higher_role")
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise _invitation_gone()
    if world:
        part = {name: getattr(invitation, name) for name in ROLE_FIELDS}
        set_member(world=world, username=user.username, **part)


def would_demote(invitation: Invitation, user: User) -> bool:
    if invitation.world is None:
        return False
    higher = RANKS[RANKS.index(Role(invitation.role)) + 1 :]
    is_above = invitation.world.memberships.filter(user=user, role__in=higher).exists()
    return is_above or invitation.world.owner_id == user.pk


@transaction.atomic
def sign_up_by_invitation(*, invitation: Invitation, username: str, password: str) -> User:
    if not invitation.makes_account:
        raise Forbidden(_("Registration is closed. Ask the administrator for an account."))
    user = accounts.create_user(username=username, password=password)
    accept_invitation(invitation=invitation, user=user)
    return user


def _validate_role(
    world: World, role: str, character: Node | None = None, simulation: Simulation | None = None
) -> dict[str, Any]:
    """Validate a role and return its fields. A player's simulation defaults to `main`."""
    validate(Membership(role=role))
    if role == Role.PLAYER and character is None:
        raise Invalid(_("Choose the character that this player plays."), field="character")
    if role != Role.PLAYER and character is not None:
        raise Invalid(_("Only a player has a character."), field="character")
    simulation = (simulation or world.main) if character else None
    if simulation:
        require_visible(simulation, [character], field="character", kind=Node.Kind.CHARACTER)
    return {"role": role, "character": character, "simulation": simulation}


def _invitation_gone() -> NotFound:
    return NotFound(_("This invitation has been used or withdrawn, or has expired."))
