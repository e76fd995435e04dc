"""Sets up the Curators group, which may edit beliefs in the admin and see their evidence."""

from typing import Any

from django.apps import AppConfig, apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db.models import Q

from core.models import User

GROUP = "Curators"
CURATED_MODELS = ("claim", "conflict", "proposal")
EDITING = [f"{verb}_{model}" for model in CURATED_MODELS for verb in ("view", "change")]
RIGHTS = {
    "claims": [*EDITING, "add_claim", "view_audit"],
    # The pickers for a claim's simulation, parties and evidence need these.
    "memories": ["view_remembrance"],
    "worlds": ["view_node", "view_simulation"],
}


def ensure_group(app_config: AppConfig, using: str, **kwargs: Any) -> None:
    """Create the group after a migration, when Django may not have made the permissions yet."""
    wanted = Q()
    for label, names in RIGHTS.items():
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
        wanted |= Q(content_type__app_label=label, codename__in=names)
    group, _created = Group.objects.using(using).get_or_create(name=GROUP)
    group.permissions.add(*Permission.objects.using(using).filter(wanted))


def admit_to_admin(instance: Any, action: str, pk_set: set[int] | None, **kwargs: Any) -> None:
    """Make new curators staff, because they can use their rights only in the admin."""
    if action == "post_add":
        joined = User.objects.filter(pk__in=[instance.pk] if isinstance(instance, User) else pk_set)
        joined.filter(groups__name=GROUP).update(is_staff=True)
