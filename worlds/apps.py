from django.apps import AppConfig
from django.urls import register_converter
from django.utils.translation import gettext_lazy as _

from worlds.slugs import SlugConverter


class WorldsConfig(AppConfig):
    name = "worlds"
    verbose_name = _("Worlds")

    def ready(self) -> None:
        register_converter(SlugConverter, "handle")
