from django.apps import AppConfig
from django.db.models.signals import m2m_changed, post_migrate
from django.utils.translation import gettext_lazy as _


class ClaimsConfig(AppConfig):
    name = "claims"
    verbose_name = _("Beliefs")

    def ready(self) -> None:
        from claims import curators
        from core.models import User

        post_migrate.connect(curators.ensure_group, sender=self)
        m2m_changed.connect(curators.admit_to_admin, sender=User.groups.through)
