from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _


class WorldreamConfig(AppConfig):
    name = "worldream"
    verbose_name = _("Play")

    def ready(self) -> None:
        # Loaded here, not in __init__, so that `worldream --help` answers at once.
        import_module("worldream.celery")
        import_module("worldream.account.admin")
        autodiscover_modules("tasks", "receivers")
