"""`token`, `invite` and `reset`. Each prints its secret alone, for a script to read."""

from argparse import Namespace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from core import accounts, tokens
from core.pages import link_to
from worlds import access
from worlds.services import members


@transaction.atomic
def token(options: Namespace) -> str:
    if options.create and accounts.find_user(options.user) is None:
        accounts.create_user(username=options.user)
    user = accounts.user_named(options.user, hint="Add --create to make it.")
    return tokens.issue_token(
        user=user,
        name=options.name,
        read_only=options.read_only,
        world_id=access.find_world(user, options.world).pk if options.world else None,
        expires_at=options.days and timezone.now() + timedelta(options.days),
    ).secret


def invite(options: Namespace) -> str:
    return link_to(members.invite(by=None).path)


def reset(options: Namespace) -> str:
    return link_to(accounts.password_reset_path(accounts.user_named(options.user)))
