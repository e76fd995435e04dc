"""Serves exports as files to download."""

import io
import tempfile

from django.conf import settings
from django.http import FileResponse

from core.errors import NotFound
from memories.knowledge import Viewpoint
from transfer.archive.writer import pack
from transfer.exporters import CSV, EXPORTS, spreadsheets
from transfer.exporters.snapshot import CharacterSnapshot
from worlds.access import Visit
from worlds.moments import Moment


def of_character(visit: Visit, viewpoint: Viewpoint, kind: str) -> FileResponse:
    if (export := EXPORTS.get(kind)) is None:
        raise NotFound
    written = io.BytesIO(export.write(CharacterSnapshot(viewpoint, visit.directory)))
    name = f"{viewpoint.character.slug}-{kind}"
    return FileResponse(written, as_attachment=True, filename=name, content_type=export.media_type)


def of_nodes(visit: Visit) -> FileResponse:
    file, name = io.BytesIO(spreadsheets.nodes(visit.directory)), f"{visit.world.slug}-cast.csv"
    return FileResponse(file, as_attachment=True, filename=name, content_type=CSV)


def of_secrets(visit: Visit, moment: Moment) -> FileResponse:
    file = io.BytesIO(spreadsheets.secrets(visit.directory, moment))
    name = f"{visit.world.slug}-secrets.csv"
    return FileResponse(file, as_attachment=True, filename=name, content_type=CSV)


def of_world(visit: Visit) -> FileResponse:
    file = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115 (the response closes it)
    pack(world=visit.world, user=visit.user, file=file)
    file.seek(0)
    name = f"{visit.world.slug}.worldream.zip"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")
