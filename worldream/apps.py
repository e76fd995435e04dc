from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class WorldreamConfig(AppConfig):
    name = "worldream"

    def ready(self) -> None:
        # Celery is loaded here, not in __init__, so that `worldream --help` answers at once.
        import_module("worldream.celery")
        import_module("worldream.account.admin")
        autodiscover_modules("tasks", "receivers")
        import_module("worldream.schedule")
