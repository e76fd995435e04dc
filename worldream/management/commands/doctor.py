from argparse import Namespace

from core.errors import Refusal
from core.management.base import ServiceCommand
from worldream.operations import doctor


class Command(ServiceCommand):
    help = "Check the settings, the services and the data. It changes nothing."
    needs_upgrade = False

    def run(self, options: Namespace) -> str:
        faults = 0
        for verdict, text in doctor.examine():
            print(f"{verdict:8} {text}", flush=True)
            faults += verdict is doctor.Severity.FAULT
        if faults:
            raise Refusal(f"Faults: {faults}.")
        return "No faults."
