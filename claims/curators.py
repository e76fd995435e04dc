"""The Curators group: the rights to tend beliefs in the admin, and to see what they rest on."""

from typing import Any

from django.apps import AppConfig, apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db.models import Q

from core.models import User

GROUP = "Curators"
RIGHTS = {
    "claims": [
        "view_claim",
        "add_claim",
        "change_claim",
        "view_audit",
        "view_conflict",
        "change_conflict",
        "view_proposal",
        "change_proposal",
    ],
    # The pickers for a claim's simulation, parties and evidence need these.
    "memories": ["view_remembrance"],
    "worlds": ["view_node", "view_simulation"],
}


def ensure_group(app_config: AppConfig, using: str, **kwargs: Any) -> None:
    """Runs after each migration, when Django may not have made the permissions yet."""
    wanted = Q()
    for label, names in RIGHTS.items():
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
        wanted |= Q(content_type__app_label=label, codename__in=names)
    group, _created = Group.objects.using(using).get_or_create(name=GROUP)
    group.permissions.add(*Permission.objects.using(using).filter(wanted))


def admit_to_admin(instance: Any, action: str, pk_set: set[int] | None, **kwargs: Any) -> None:
    """A curator who could not log in to the admin would have no rights at all."""
    if action == "post_add":
        joined = User.objects.filter(pk__in=[instance.pk] if isinstance(instance, User) else pk_set)
        joined.filter(groups__name=GROUP).update(is_staff=True)
