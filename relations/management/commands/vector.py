from argparse import Namespace
from collections.abc import Iterator

from django.utils.translation import gettext as _

from relations import labels
from relations.companions import Companionship
from relations.management.base import RelationshipCommand
from relations.models import Relationship
from relations.prompt import guidance_text

BAR = 20  # characters


class Command(RelationshipCommand):
    help = "Print where a relationship stands."

    def run_for(self, relationship: Relationship, options: Namespace) -> str:
        return "\n".join(_standing(Companionship(relationship)))


def _standing(now: Companionship) -> Iterator[str]:
    values = {"with": now.relationship, "count": len(now.conversations)}
    yield _("%(with)s. Conversations: %(count)d.") % values
    for name, value in now.course.vector.items():
        yield f"  {labels.DIMENSIONS[name]!s:<11}{value:.2f}  {'#' * round(BAR * value):.<{BAR}}"
    for drift in now.course.drift:
        warning = _("Drift: %(dimension)s was %(current).2f, against a usual %(baseline).2f.")
        yield warning % drift._asdict()
    yield guidance_text(now.course, now.language)
