"""`import`, `unimport` and `export` on the command line. Progress goes to standard error."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from core import accounts, outages
from core.errors import Invalid, NotFound, Refusal
from core.llm import background
from core.llm.client import ModelFailure
from core.models import User
from memories.knowledge import Viewpoint
from worldream.exchange import imports, presence
from worldream.exchange.archive.packing import pack
from worldream.exchange.counts import labelled
from worldream.exchange.exports import EXPORTS
from worldream.exchange.exports.knowing import Knowing
from worldream.exchange.imports import Importing
from worldream.exchange.manuscript import Format
from worldream.exchange.readers.files import json_in, mapping, text_in
from worldream.models import Import
from worlds import access
from worlds.models import Node, Role
from worlds.moments import Moment
from worlds.slugs import normal_slug

CHUNK, BAR = 2**20, 30


def run(options: Namespace) -> str:
    user = accounts.user_named(options.user)
    try:
        command = {"import": _import, "unimport": _unimport, "export": _export}[options.command]
        return "\n".join(command(user, options))
    except OSError as error:
        if outages.is_disk_full(error):
            raise
        raise Invalid(f"{error.filename}: {error.strerror}") from error


def _import(user: User, options: Namespace) -> Iterator[str]:
    chosen = (
        mapping(json_in(text_in(Path(options.choices).read_bytes()))) if options.choices else {}
    )
    given = {"world": options.world, "simulation": options.simulation, "format": options.format}
    chosen |= {name: value for name, value in given.items() if value}
    with Path(options.file).open("rb") as file:
        chunks = iter(partial(file.read, CHUNK), b"")
        importing = imports.receive(user=user, name=options.file, chunks=chunks, choices=chosen)
    source = importing.source
    try:
        if source.format == Format.PROSE and (server := background.server()):
            with suppress(ModelFailure):
                presence.propose(
                    importing, server, report=partial(_progress, _("Asking the model"))
                )
        yield from _preview(importing, with_scenes=options.preview)
        if not options.preview:
            with importing.in_hand():
                importing.start(in_background=False)
                importing.carry_on(partial(_progress, _("Importing")))
    except KeyboardInterrupt:
        _take_back(importing)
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
        yield _("Added to %(world)s: %(added)s.") % {
            "world": source.simulation.world.slug,
            "added": added,
        }
        yield _("To take it back: %s") % f"worldream unimport {source.pk} --user {user.username}"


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
    for stretch in importing.plan.stretches if with_scenes else ():
        yield f"{stretch.start:>5} [{', '.join(stretch.present)}] {stretch.entries[0].body[:60]}"


def _listing(counts: dict[str, Any]) -> str:
    return "; ".join(f"{count} {noun}" for noun, count in labelled(counts))


def _progress(step: str, done: int, total: int) -> None:
    bar = "#" * (BAR * done // max(1, total))
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    print(f"{step} [{bar:.<{BAR}}] {done}/{total}", end=end, file=sys.stderr, flush=True)


def _unimport(user: User, options: Namespace) -> Iterator[str]:
    try:
        import_id = UUID(options.id)
    except ValueError:
        raise NotFound from None
    _take_back(imports.find(user, import_id))
    yield _("Taken back.")


def _take_back(importing: Importing) -> None:
    with importing.in_hand():
        importing.take_back(in_background=False)
        importing.carry_on(lambda done, total: None)


def _export(user: User, options: Namespace) -> Iterator[str]:
    visit = access.visit(user, access.find_world(user, options.world), options.simulation or "main")
    visit.require(Role.VIEWER)
    if not options.character and (options.format or options.as_of_turn is not None):
        raise Invalid(_("--format and --as-of-turn go with --character."))
    output = Path(options.output)
    if options.character:
        character = visit.node(normal_slug(options.character), Node.Kind.CHARACTER)
        viewpoint = Viewpoint(character, visit.simulation, Moment(turn=options.as_of_turn))
        kind = options.format or next(
            (k for k in EXPORTS if Path(k).suffix == output.suffix), "card.json"
        )
        output.write_bytes(EXPORTS[kind].write(Knowing(viewpoint, visit.directory)))
    else:
        with output.open("wb") as file:
            pack(world=visit.world, user=user, file=file)
    yield _("Wrote %s.") % output
