import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext as _

from core.errors import Invalid
from core.text.decoding import decode
from relations import labels
from relations.management.base import RelationshipCommand
from relations.models import Relationship
from relations.services import conversations, sleep


class Command(RelationshipCommand):
    help = "Save a conversation to a relationship."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a transcript, or - for standard input")
        parser.add_argument("--session-id", default="", help="saving it again replaces it")
        super().add_arguments(parser)

    def run_for(self, relationship: Relationship, options: Namespace) -> str:
        saved = conversations.save_transcript(
            relationship=relationship, transcript=_read(options.file), session_id=options.session_id
        )
        # There may be no server running that would do this in the background.
        saved = saved._replace(conversation=conversations.read_now(conversation=saved.conversation))
        sleep.sleep(relationship=saved.conversation.relationship, only_if_due=True)
        return "\n".join(_saved(saved))


def _read(file: str) -> str:
    try:
        return decode(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        raise Invalid(f"{file}: {error.strerror}") from error
    except UnicodeError as error:
        raise Invalid(_("%s is not a text file.") % file) from error


def _saved(saved: conversations.Saved) -> Iterator[str]:
    scoring = saved.conversation.scoring
    news = _("Saved %s.") if saved.is_new else _("Saved %s again. It counts once.")
    yield news % saved.conversation.session_id
    if saved.conversation.is_unread:
        yield _("It has not been read yet, as that takes the local model.")
        return
    yield _("Estimated signals:") if scoring.signals else _("Nothing in it was evidence.")
    for name, value in scoring.signals.items():
        quote = next((found.quote for found in scoring.evidence if found.dimension == name), "")
        yield f"  {labels.DIMENSIONS[name]!s:<11}{value:.2f}  {quote}"
