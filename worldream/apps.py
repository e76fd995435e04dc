from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class WorldreamConfig(AppConfig):
    name = "worldream"

    def ready(self) -> None:
        # Loaded here, not in __init__, so that `worldream --help` answers at once.
        import_module("worldream.celery")
        autodiscover_modules("tasks", "receivers")
