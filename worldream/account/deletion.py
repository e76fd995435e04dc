from contextlib import suppress

from axes.utils import reset as forget_login_attempts
from django.contrib.admin.models import LogEntry
from django.contrib.auth import authenticate
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from core.database import truncate_wal_on_commit
from core.errors import Conflict, Invalid, NotFound
from core.models import User
from worldream.account.anonymise import anonymise
from worlds.models import World
from worlds.services.worlds import delete_world, lock_world


def require_consent(request: HttpRequest, user: User, password: str) -> None:
    """Require the password, so a stolen token is not enough. Without one, require the name."""
    if not user.has_usable_password():
        if password != user.username:
            raise Invalid(_("This account has no password. Send its name."), field="password")
    elif authenticate(request, username=user.username, password=password) is None:
        raise Invalid(_("This is not your password."), field="password")


@transaction.atomic
def close_account(*, user: User) -> None:
    """Delete an account on request, unless nobody would be left to run the installation."""
    _lock_worlds_of(user)
    require_another_administrator(user)
    delete_account(user=user)


def require_another_administrator(user: User) -> None:
    administrators = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if list(administrators.select_for_update(no_key=True)) == [user]:
        detail = _("This is the only administrator. Make another one in the admin first.")
        raise Conflict(detail, code="only_administrator")


@transaction.atomic
def delete_account(*, user: User) -> None:
    """Delete an account and its worlds. What it wrote in other worlds stays, without its name."""
    _lock_worlds_of(user)
    user.lock()
    for world in user.worlds.all():
        delete_world(world=world)
    for persona in user.personas.all():
        anonymise(persona)
    forget_login_attempts(username=user.username)
    about_user = ContentType.objects.get_for_model(User)
    LogEntry.objects.filter(content_type=about_user, object_id=str(user.pk)).delete()
    user.delete()
    truncate_wal_on_commit()


def _lock_worlds_of(user: User) -> None:
    """Lock the user's worlds. Every writer locks worlds before it locks a user."""
    theirs = Q(owner=user) | Q(memberships__user=user) | Q(personas__user=user)
    for world in World.objects.filter(theirs).distinct().order_by("pk"):
        with suppress(NotFound):
            lock_world(world)
