import base64
import json
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from django.db import models
from django.db.models import Model

from chats.models import Persona, Transcript, TranscriptLine
from core.database import snapshot
from core.errors import NotFound
from core.models import User
from transfer.archive import format as archive
from transfer.archive.tables import NAMES
from worlds.models import World

AT_ONCE = 2000
# Of these tables, an archive has only the rows of the user who makes it.
OF_ONE_USER: dict[type[Model], str] = {
    Persona: "user",
    Transcript: "persona__user",
    TranscriptLine: "transcript__persona__user",
    TranscriptLine.turns.through: "transcriptline__transcript__persona__user",
}


@snapshot()
def pack(*, world: World, user: User, file: IO[bytes]) -> None:
    """Write the archive, as of one moment. The same world always gives the same bytes."""
    if not World.objects.filter(pk=world.pk).exists():
        raise NotFound
    packer, counts = _Packer(world, user), {}
    with zipfile.ZipFile(file, "w") as packed:
        for model in NAMES:
            with packed.open(_member(archive.member_for(model)), "w", force_zip64=True) as member:
                lines = (member.write(line) for line in packer.lines(model))
                counts[NAMES[model]] = sum(1 for _size in lines)
        about = {"format": archive.NAME, "version": archive.VERSION, "title": world.title}
        packed.writestr(_member(archive.MANIFEST), json.dumps(about | {"rows": counts}, indent=1))


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return member


class _Packer:
    def __init__(self, world: World, user: User) -> None:
        self.world, self.user = world, user
        self.numbers: dict[type[Model], dict[int, int]] = {}

    def lines(self, model: type[Model]) -> Iterator[bytes]:
        rows, fields = archive.rows_of(self.world, model), archive.fields_of(model)
        rows = rows.filter(**{OF_ONE_USER[model]: self.user}) if model in OF_ONE_USER else rows
        if archive.is_counted(model):
            ids = rows.values_list("pk", flat=True).iterator()
            self.numbers[model] = {pk: number for number, pk in enumerate(ids, start=1)}
        writers = list(map(self._writer, fields))
        for row in rows.values_list(*(field.attname for field in fields)).iterator(AT_ONCE):
            values = {
                field.name: None if value is None else write(value)
                for field, write, value in zip(fields, writers, row, strict=True)
            }
            line = json.dumps(values, ensure_ascii=False, sort_keys=True, default=str)
            yield f"{line}\n".encode()

    def _writer(self, field: Any) -> Callable[[Any], Any]:
        if field.related_model is User:  # Accounts are not exported.
            return lambda pk: True if pk == self.user.pk or not field.null else None
        if (target := field.model if field.primary_key else field.related_model) in self.numbers:
            return self.numbers[target].get
        if isinstance(field, models.BinaryField):
            return lambda data: base64.b64encode(data).decode()
        if isinstance(field, models.DateTimeField):
            return lambda moment: moment.isoformat()
        return lambda value: value
