import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.forms import model_to_dict

from chats.personas import assistant_of
from core import accounts
from memories.services import curation
from tests.conftest import logged_in
from tests.memories.test_curation import tables_holding
from tests.worldream.routes import furnish


@pytest.fixture
def root(db):
    return logged_in(accounts.create_user(username="root", admin=True))


def test_every_model_has_working_pages_on_which_markup_stays_text(tale, owner):
    owner.is_staff = owner.is_superuser = True  # as private rows show to their own user alone
    owner.save()
    root = logged_in(owner)
    furnish(tale, "<script>alert(1)</script>")
    assistant_of(owner)
    tale.remember("mira", "A thing.", importance=9)
    tale.move_clock("1210-01-01")
    ours = [m for m in apps.get_models() if not m.__module__.startswith(("django.", "axes."))]
    assert set(ours) <= set(admin.site._registry)
    for model in ours:
        listing = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        shown = [root.get(listing, {"q": "a"})]
        if row := model.objects.first():
            shown.append(root.get(f"{listing}{row.pk}/change/"))
        assert {(page.status_code, "<script>alert" in page.text) for page in shown} == {
            (200, False)
        }


def test_an_edit_is_a_retcon(root, tale):
    entry = tale.write("A ruby.", "mira")
    edit = {"type": "narration", "body": "A sapphire.", "witnesses": tale.node("erik").pk}
    root.post(f"/admin/worlds/turn/{entry['id']}/change/", edit)
    assert (tale.texts("mira"), tale.texts("erik")) == ([], ["A sapphire."])


def test_a_refusal_is_a_form_error(root, tale):
    tale.remember("mira", "A thing.", tier="long")
    memory = tale.node("mira").remembrances.get()
    edit = model_to_dict(memory, curation.HOLD_FIELDS | {"emotional_weight"})
    edit |= {"importance": 2, "effects": "Typed with care."}
    page = root.post(f"/admin/memories/remembrance/{memory.pk}/change/", edit)
    assert all(part in page.text for part in ("does not change", "Typed with care."))
    root.post(f"/admin/memories/remembrance/{memory.pk}/change/", edit | {"override": "on"})
    assert tale.held("mira")[0]["importance"] == 2


def test_deleting_a_memory_erases_it(root, tale):
    memory = tale.write("A heron.", "mira")["memories"][0]
    tale.recall("mira", "heron")
    root.post(f"/admin/memories/memoryatom/{memory['id']}/delete/", {"post": "yes"})
    assert tale.recall("mira", "heron") == []
    assert tale.world.main.turns.get().memory_erased
    assert list(tables_holding("heron")) == ["worlds_turn"]


def test_staff_have_no_more_than_their_role_in_each_world(tale, member):
    user = member("viewer").user
    user.is_staff = True
    user.save()
    user.user_permissions.set(Permission.objects.filter(content_type__model="turn"))
    entry, staff = tale.write("A heron.", "mira"), logged_in(user)
    listing = staff.get("/admin/worlds/turn/").text
    assert ("A heron." in listing, "xylophone" in listing) == (True, False)
    assert (
        staff.post(f"/admin/worlds/turn/{entry['id']}/delete/", {"post": "yes"}).status_code == 403
    )
