from axes.utils import reset as forget_login_attempts
from django.contrib.auth import authenticate
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from core.errors import Invalid
from core.models import User
from core.storage import forget_deleted_pages
from worlds.services.worlds import delete_world


def require_consent(request: HttpRequest, user: User, password: str) -> None:
    """A stolen token is not enough. An account that has no password gives its name instead."""
    if not user.has_usable_password():
        if password != user.username:
            raise Invalid(_("This account has no password. Send its name."), field="password")
    elif authenticate(request, username=user.username, password=password) is None:
        raise Invalid(_("This is not your password."), field="password")


@transaction.atomic
def delete_account(*, user: User) -> None:
    """Its worlds go too. What it wrote in other people's stays, without its name."""
    user.lock()
    for world in user.worlds.all():
        delete_world(world=world)
    forget_login_attempts(username=user.username)
    user.delete()
    forget_deleted_pages()
