from django.utils.translation import gettext_lazy as _

from core.jobs import job_task
from memories.knowledge import Viewpoint
from memories.tasks import SIMULATIONS
from worlds.directory import visible_nodes


@job_task(_("the language model's wording of quests"), slow=True)
def word_quests(whose: str) -> None:
    """Have the model word a character's hooks. `whose` is the simulation's hex id plus theirs."""
    from characters.quests import llm_wordings

    simulation = SIMULATIONS.filter(pk=whose[:32]).first()
    if simulation and (character := visible_nodes(simulation).filter(pk=whose[32:]).first()):
        llm_wordings.word_hooks(Viewpoint(character, simulation))
