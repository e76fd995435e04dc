import secrets

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from core.errors import Conflict, NotFound, validate
from core.models import SetupKey, User
from core.tokens import digest_of


def find_user(username: str) -> User | None:
    return User.objects.filter(username=User.normalize_username(username)).first()


def user_named(username: str, hint: str = "") -> User:
    if (user := find_user(username)) is None:
        raise NotFound(f"{_('There is no account named %s.') % username} {hint}".strip())
    return user


@transaction.atomic
def create_user(*, username: str, password: str | None = None, admin: bool = False) -> User:
    """Create an account. One without a password can be used only with a token."""
    user = User(username=User.normalize_username(username), is_staff=admin, is_superuser=admin)
    user.set_password(password)
    validate(user)
    if User.objects.filter(username__iexact=user.username).exists():
        raise Conflict(_("This name is taken."), code="name_taken", field="username")
    user.save()
    return user


def password_reset_path(user: User) -> str:
    """Return a reset link that works for a day, or until a login or a change of password."""
    user_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password-reset", args=[user_id, default_token_generator.make_token(user)])


def needs_administrator() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


@transaction.atomic
def issue_setup_key() -> str | None:
    """Return a new secret for the set-up link, which replaces any earlier one."""
    SetupKey.objects.all().delete()
    if not needs_administrator():
        return None
    key = secrets.token_urlsafe(24)
    SetupKey.objects.create(digest=digest_of(key))
    return key


def require_setup_key(key: str) -> None:
    if not (needs_administrator() and SetupKey.objects.filter(digest=digest_of(key)).exists()):
        raise NotFound(_("This link has been used or replaced. Each start prints the current one."))


@transaction.atomic
def create_administrator(*, key: str, username: str, password: str) -> User:
    require_setup_key(key)
    deleted, _by_model = SetupKey.objects.filter(digest=digest_of(key)).delete()
    if not deleted:
        raise NotFound
    return create_user(username=username, password=password, admin=True)
