from argparse import Namespace

from core.management.base import ServiceCommand
from core.pages import link_to
from worlds.services import members


class Command(ServiceCommand):
    help = "Print a link that creates one account."

    def run(self, options: Namespace) -> str:
        return link_to(members.invite(by=None).path)
