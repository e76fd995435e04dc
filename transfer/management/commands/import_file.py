import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from core.errors import Refusal
from core.llm import background
from core.models import User
from transfer.importers.files import json_in, mapping, text_in
from transfer.imports import lifecycle, llm_presence
from transfer.imports.counts import labelled
from transfer.imports.lifecycle import Importing
from transfer.management.base import TransferCommand, undo_now
from transfer.manuscript import Format
from transfer.models import Import

CHUNK, BAR = 2**20, 30


class Command(TransferCommand):
    help = "Import a card, lorebook, chat, text, table or world."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE")
        super().add_arguments(parser)
        parser.add_argument("--world", metavar="SLUG")
        parser.add_argument("--simulation", help="default: main")
        parser.add_argument("--preview", action="store_true", help="show it, and store nothing")
        parser.add_argument("--choices", metavar="FILE", help="corrections to the preview, as JSON")
        parser.add_argument("--ask-model", action="store_true", help="have it read prose as well")
        parser.add_argument("--format", choices=["prose", "play", "csv"], help="if it is misjudged")

    def run_for(self, user: User, options: Namespace) -> Iterator[str]:
        text = text_in(Path(options.choices).read_bytes()) if options.choices else "{}"
        chosen = mapping(json_in(text))
        given = {"world": options.world, "simulation": options.simulation, "format": options.format}
        chosen |= {name: value for name, value in given.items() if value}
        with (path := Path(options.file)).open("rb") as file:
            chunks = iter(partial(file.read, CHUNK), b"")
            importing = lifecycle.receive(user=user, name=path.name, chunks=chunks, choices=chosen)
        source = importing.source
        try:
            if source.format == Format.PROSE and options.ask_model:
                report = partial(_progress, _("Asking the model"))
                llm_presence.propose(importing, background.required(), report=report)
            yield from _preview(importing, with_scenes=options.preview)
            if not options.preview:
                with importing.holding_job():
                    importing.start(in_background=False)
                    importing.run(partial(_progress, _("Importing")))
        except KeyboardInterrupt:
            undo_now(importing)
            raise Refusal(_("Cancelled. Nothing of it is left.")) from None
        finally:
            if Import.objects.filter(pk=source.pk, state=Import.State.PREVIEW).exists():
                importing.take_back()
        if source.error:
            raise Refusal(source.error)
        if source.format == Format.ARCHIVE and not source.added:
            yield from source.preview["notes"]
        elif source.simulation:
            added = _listing(source.added) or _("nothing, as all of it was there")
            world = source.simulation.world.slug
            yield _("Added to %(world)s: %(added)s.") % {"world": world, "added": added}
            command = f"worldream unimport {source.pk} --user {user.username}"
            yield _("To take it back: %s") % command


def _preview(importing: Importing, *, with_scenes: bool) -> Iterator[str]:
    source, preview = importing.source, importing.source.preview
    counts = _listing(preview["counts"])
    yield f"{source.get_format_display()}: {preview['title']}" + (f" ({counts})" if counts else "")
    for figure in preview["cast"]:
        hint = _(" (the same as %s?)") % figure["may_be"] if figure["may_be"] else ""
        yield f"  {' = '.join([figure['name'], *figure['aliases']])}{hint}"
    yield from (_("Skipped: %(reason)s (%(count)d)") % skipped for skipped in preview["skipped"])
    yield from preview["notes"]
    if source.format == Format.PROSE:
        yield _("The cast, and who is present where, are guesses. --choices corrects them.")
    if source.format == Format.PROSE and background.server() and not source.proposed:
        yield (
            _("--ask-model has the language model check them, in %d calls.")
            % preview["model_calls"]
        )
    for stretch in importing.plan.stretches if with_scenes else ():
        yield f"{stretch.start:>5} [{', '.join(stretch.present)}] {stretch.entries[0].body[:60]}"


def _listing(counts: dict[str, Any]) -> str:
    return "; ".join(f"{count} {noun}" for noun, count in labelled(counts))


def _progress(step: str, done: int, total: int) -> None:
    bar = "#" * (BAR * done // max(1, total))
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    print(f"{step} [{bar:.<{BAR}}] {done}/{total}", end=end, file=sys.stderr, flush=True)
