"""Every view of the admin. Rights to a model never reach beyond one's role in each world."""

import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.test import Client

from core import accounts
from core.admin import PrivateAdmin
from tests.conftest import logged_in
from tests.database import everything
from tests.worldream.routes import furnish, patterns
from worlds.admin import InWorldAdmin
from worlds.services import members

WORD = "zorblax"
# These hold no story and no profile, so Django's own permissions decide.
OF_THE_INSTALLATION = {
    *("auth.group", "axes.accessattempt", "axes.accessfailurelog", "axes.accesslog"),
    *("core.user", "core.apitoken", "core.setupkey", "core.idempotencyrecord", "core.job"),
    *("core.modelserver", "core.modelcall", "core.removal"),
}
GUARDED = {
    model: view
    for model, view in admin.site._registry.items()
    if model._meta.label_lower not in OF_THE_INSTALLATION
}


def visitor(tale, role):
    user = accounts.create_user(username=f"a-{role}")
    if role != "stranger":
        character = tale.node("mira") if role == "player" else None
        members.set_member(world=tale.world, username=user.username, role=role, character=character)
    return user


def test_every_model_is_guarded_by_its_world_or_its_user():
    unguarded = [
        m for m, view in GUARDED.items() if not isinstance(view, InWorldAdmin | PrivateAdmin)
    ]
    assert unguarded == []


@pytest.mark.parametrize("who", ["anonymous", "stranger", "player", "viewer", "editor"])
@pytest.mark.one_database
def test_whoever_is_not_staff_is_sent_to_its_login(tale, who):
    client = Client() if who == "anonymous" else logged_in(visitor(tale, who))
    plain = (r for r, _view in patterns() if re.fullmatch(r"admin/[^^(]*", r))
    for route in {*plain, "admin/worlds/"} - {"admin/login/", "admin/logout/"}:
        answer = client.get("/" + re.sub("<.*?>", "1", route))
        is_turned_away = answer.status_code == 404 or "/login/?next=" in answer.url
        assert is_turned_away, route


@pytest.mark.parametrize("who", ["stranger", "player", "viewer", "editor"])
@pytest.mark.one_database
def test_staff_with_every_right_have_only_their_role(tale, stranger, who):
    furnish(tale, WORD)
    user = visitor(tale, who)
    user.is_staff = True
    user.save()
    user.user_permissions.set(Permission.objects.all())
    staff, before, opened = logged_in(user), everything(), set()
    for model, view in GUARDED.items():
        listing = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        may_read = who in ("viewer", "editor") and isinstance(view, InWorldAdmin)
        page = staff.get(listing)
        assert "xylophone" not in page.text
        assert may_read or page.context["cl"].result_count == 0, listing
        if row := model.objects.exclude(pk__in=[r.pk for r in page.context["cl"].queryset]).last():
            for action in ("change", "history", "delete"):
                assert staff.get(f"{listing}{row.pk}/{action}/").status_code in (302, 403), listing
        if row := page.context["cl"].queryset.first():
            opened.add(model._meta.model_name)
            is_curated = model._meta.app_label == "claims"  # which a viewer with the right may
            if (who == "viewer" and not is_curated) or view.role_to_write == "owner":
                for action in ("change", "delete"):
                    answer = staff.post(f"{listing}{row.pk}/{action}/", {"post": "yes"})
                    assert answer.status_code == 403, listing
    assert ({"turn", "claim", "remembrance"} <= opened) is (who in ("viewer", "editor"))
    assert everything() == before
