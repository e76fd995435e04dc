"""Carries passwords, rights, roles and logouts across a restore, so that none of them goes back."""

from django.contrib.auth.models import Permission
from django.contrib.sessions.models import Session

from core.models import User
from core.removals import accounts_by_fingerprint, fingerprint
from worlds.directory import visible_nodes
from worlds.models import Membership, Role, Simulation
from worlds.services import members

# `last_login` is among them because a link that resets a password depends on it.
KEPT_FIELDS = ("password", "last_login", "is_active", "is_staff", "is_superuser")
RELATED = ("groups", "user_permissions__content_type", "memberships")


class Credentials:
    """Holds the credentials of the database that is about to be replaced."""

    def __init__(self) -> None:
        self.users = list(User.objects.prefetch_related(*RELATED))
        self.session_keys = set(Session.objects.values_list("pk", flat=True))

    def apply(self) -> None:
        """Give the credentials to the restored accounts that the replaced database had too."""
        restored = accounts_by_fingerprint()
        shared = [
            (current, restored[key])
            for current in self.users
            if (key := fingerprint(current.pk, current.date_joined)) in restored
        ]
        for current, user in shared:
            _keep_rights(current, user)
            for membership in current.memberships.all():
                _keep_role(membership, user)
        if shared:
            Session.objects.exclude(pk__in=self.session_keys).delete()


def _keep_rights(current: User, user: User) -> None:
    User.objects.filter(pk=user.pk).update(**{name: getattr(current, name) for name in KEPT_FIELDS})
    user.groups.remove(*user.groups.exclude(name__in=[g.name for g in current.groups.all()]))
    # The ids of permissions differ between databases, and their names do not.
    held = set(map(Permission.natural_key, current.user_permissions.all()))
    revoked = [each for each in user.user_permissions.all() if each.natural_key() not in held]
    user.user_permissions.remove(*revoked)


def _keep_role(current: Membership, user: User) -> None:
    changed = user.memberships.filter(world=current.world_id).exclude(
        role=current.role, character=current.character_id, simulation=current.simulation_id
    )
    for restored in changed:
        simulation = Simulation.objects.filter(pk__in=[current.simulation_id]).first()
        character = (
            simulation and visible_nodes(simulation).filter(pk__in=[current.character_id]).first()
        )
        if current.role == Role.PLAYER and not character:
            members.remove_member(membership=restored)  # The backup lacks the part that they play.
        else:
            part = {"role": current.role, "character": character, "simulation": simulation}
            members.set_member(world=restored.world, username=user.username, **part)
