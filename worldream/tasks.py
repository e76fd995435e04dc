from contextlib import suppress

from celery import shared_task

from core.errors import Conflict, Forbidden
from core.jobs import SlowTask
from core.llm import background
from memories.knowledge import Viewpoint
from memories.tasks import SIMULATIONS
from worldream.exchange import imports, presence
from worldream.exchange.manuscript import Format
from worldream.models import Import
from worldream.operations import expiry
from worldream.play.chat import sittings
from worldream.play.quests import pitching
from worldream.play.reading import reader
from worlds.directory import visible_nodes


@shared_task(base=SlowTask)
def read_memories(simulation_id: str) -> None:
    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        reader.read_waiting(simulation)


@shared_task(base=SlowTask)
def pitch_quests(whose: str) -> None:
    """`whose` is a simulation's id and then a character's, in hex."""
    simulation = SIMULATIONS.filter(pk=whose[:32]).first()
    if simulation and (character := visible_nodes(simulation).filter(pk=whose[32:]).first()):
        pitching.pitch_hooks(Viewpoint(character, simulation))


@shared_task
def save_idle_chat(subject: str) -> None:
    sittings.save_idle(*subject.split(":"))


@shared_task
def copy_sitting_again(sitting_id: str) -> None:
    sittings.copy_again(int(sitting_id))


@shared_task(base=SlowTask)
def carry_on_import(import_id: str) -> None:
    if source := Import.objects.filter(pk=import_id).first():
        imports.Importing(source).carry_on()


@shared_task(base=SlowTask)
def take_back_failed_import(import_id: str) -> None:
    """This is a task of its own, so that its success does not count as the import's."""
    carry_on_import(import_id)


@shared_task(base=SlowTask)
def propose_presence(import_id: str) -> None:
    source = Import.objects.filter(
        pk=import_id, state=Import.State.PREVIEW, format=Format.PROSE
    ).first()
    if source and (server := background.server()):
        with background.tried_again(), suppress(Conflict, Forbidden):
            if presence.propose(importing := imports.Importing(source), server, reader.AT_ONCE):
                importing.ask_the_model()


@shared_task
def drop_old_uploads() -> None:
    imports.drop_old_uploads()


@shared_task
def expire_backups() -> None:
    expiry.expire_backups()
