"""`memory-save`, `sleep` and `vector` on the command line."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext as _

from core import accounts
from core.errors import Invalid
from core.text.decoding import decode
from relations import labels
from relations.companions import Companionship, find_relationship
from relations.prompt import guidance_text
from relations.services import conversations, sleep

BAR = 20  # characters


def run(options: Namespace) -> str:
    user = accounts.user_named(options.user)
    where = {"world": options.world, "simulation": options.simulation}
    relationship = find_relationship(user, options.counterpart, **where)
    if options.command == "memory-save":
        saved = conversations.save_transcript(
            relationship=relationship, transcript=_read(options.file), session_id=options.session_id
        )
        relationship = saved.conversation.relationship
        # No server may be running to do it in the background.
        sleep.sleep(relationship=relationship, only_if_due=True)
        return "\n".join(_saved(saved))
    if options.command == "sleep":
        texts = sleep.sleep(relationship=relationship).texts
        return "\n\n".join(
            f"{labels.LAYERS[layer]}:\n{text or '-'}" for layer, text in texts.items()
        )
    return "\n".join(_standing(Companionship(relationship)))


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
    yield _("Estimated signals:") if scoring.signals else _("Nothing in it was evidence.")
    for name, value in scoring.signals.items():
        quote = next((found.quote for found in scoring.evidence if found.dimension == name), "")
        yield f"  {labels.DIMENSIONS[name]!s:<11}{value:.2f}  {quote}"


def _standing(now: Companionship) -> Iterator[str]:
    yield _("%(with)s. Conversations: %(count)d.") % {
        "with": now.relationship,
        "count": len(now.conversations),
    }
    for name, value in now.course.vector.items():
        yield f"  {labels.DIMENSIONS[name]!s:<11}{value:.2f}  {'#' * round(BAR * value):.<{BAR}}"
    for drift in now.course.drift:
        warning = _("Drift: %(dimension)s was %(current).2f, against a usual %(baseline).2f.")
        yield warning % drift._asdict()
    yield guidance_text(now.course, now.language)
