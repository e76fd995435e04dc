from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class CharactersConfig(AppConfig):
    name = "characters"
    verbose_name = _("Characters")

    def ready(self) -> None:
        from characters import player_knowledge
        from characters.models import Decision, Quest, QuestWording
        from stories.branches import tables
        from worlds.known_names import use_player_knowledge

        tables.register(Quest, "simulation", id_seed="seed")
        tables.register(Decision, "quest__simulation")
        tables.register(QuestWording, "simulation")
        use_player_knowledge(player_knowledge)
