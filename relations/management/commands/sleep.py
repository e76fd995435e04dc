from argparse import Namespace

from relations import labels
from relations.management.base import RelationshipCommand
from relations.models import Relationship
from relations.services import sleep


class Command(RelationshipCommand):
    help = "Condense a relationship's conversations into its layers."

    def run_for(self, relationship: Relationship, options: Namespace) -> str:
        texts = sleep.sleep(relationship=relationship).texts
        sections = (f"{labels.LAYERS[layer]}:\n{text or '-'}" for layer, text in texts.items())
        return "\n\n".join(sections)
