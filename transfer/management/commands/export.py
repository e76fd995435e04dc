from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext as _

from core.errors import Invalid
from core.models import User
from memories.knowledge import Viewpoint
from transfer.archive.writer import pack
from transfer.exporters import EXPORTS
from transfer.exporters.snapshot import CharacterSnapshot
from transfer.management.base import TransferCommand
from worlds import access
from worlds.models import Node, Role
from worlds.moments import Moment
from worlds.slugs import normal_slug


class Command(TransferCommand):
    help = "Write a world's archive, or one character."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--world", required=True, metavar="SLUG")
        parser.add_argument("--simulation", help="default: main")
        parser.add_argument("--output", required=True, metavar="FILE")
        parser.add_argument("--character", metavar="SLUG")
        parser.add_argument(
            "--format", choices=list(EXPORTS), help="default: by the output's ending"
        )
        parser.add_argument("--as-of-turn", type=int, metavar="NUMBER")

    def run_for(self, user: User, options: Namespace) -> Iterator[str]:
        world = access.find_world(user, options.world)
        visit = access.visit(user, world, options.simulation or "main")
        visit.require(Role.VIEWER)
        if not options.character and (options.format or options.as_of_turn is not None):
            raise Invalid(_("--format and --as-of-turn go with --character."))
        output = Path(options.output)
        if options.character:
            character = visit.node(normal_slug(options.character), Node.Kind.CHARACTER)
            viewpoint = Viewpoint(character, visit.simulation, Moment(turn=options.as_of_turn))
            fitting = (kind for kind in EXPORTS if Path(kind).suffix == output.suffix)
            kind = options.format or next(fitting, "card.json")
            output.write_bytes(EXPORTS[kind].write(CharacterSnapshot(viewpoint, visit.directory)))
        else:
            with output.open("wb") as file:
                pack(world=visit.world, user=user, file=file)
        yield _("Wrote %s.") % output
