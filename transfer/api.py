import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import FileResponse
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import Endpoint, IgnoreAcceptHeader, PageQuery, page_of
from core.api.fields import Choice
from core.errors import Invalid
from memories.api.base import CharacterEndpoint, MomentQuery
from transfer import downloads
from transfer.exporters import EXPORTS
from transfer.imports import lifecycle
from transfer.imports.choices import ChoicesSerializer
from transfer.imports.prose_plan import BY_MODEL, BY_RULES, BY_USER, Stretch
from transfer.manuscript import Format
from transfer.models import Import
from worlds.api.base import WorldEndpoint
from worlds.api.fields import Blankable

CHUNK = 2**20


def file_of(*media_types: str) -> dict[Any, Any]:
    return {(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in media_types}


class UploadQuery(serializers.Serializer):
    world = serializers.CharField(
        required=False, help_text="Its slug. It is made if there is none."
    )
    simulation = serializers.CharField(required=False)
    name = serializers.CharField(required=False, max_length=limits.NAME, help_text="The file's.")
    preview = serializers.BooleanField(default=False, help_text="Wait for a call of `start`.")


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField()


class FigureSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField()
    aliases = serializers.ListField(child=serializers.CharField())
    lines = serializers.IntegerField()
    exists = serializers.BooleanField(help_text="The world has one of this name, which is used.")
    may_be = serializers.CharField(allow_null=True, help_text="A name that may mean the same one.")


class SkippedSerializer(serializers.Serializer):
    reason = serializers.CharField()
    count = serializers.IntegerField()


class ImportSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    format = Choice(Format.values)
    state = Choice(Import.State.values)
    world = serializers.CharField(source="simulation.world.slug", allow_null=True)
    title = serializers.CharField(source="preview.title")
    counts = serializers.DictField(child=serializers.IntegerField(), source="preview.counts")
    cast = FigureSerializer(many=True, source="preview.cast")
    skipped = SkippedSerializer(many=True, source="preview.skipped")
    notes = serializers.ListField(child=serializers.CharField(), source="preview.notes")
    model_calls = serializers.IntegerField(
        source="preview.model_calls", default=0, help_text="What `ask` would take, at most."
    )
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    added = serializers.DictField(child=serializers.IntegerField(), help_text="What was new.")
    error = Blankable()


class StretchSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    entries = serializers.SerializerMethodField()
    present = serializers.ListField(child=serializers.CharField())
    told_by = Blankable()
    by = Choice([BY_RULES, BY_MODEL, BY_USER], help_text="Any but yours is a guess.")

    def get_entries(self, stretch: Stretch) -> list[str]:
        return [entry.body for entry in stretch.entries]


class Imports(Endpoint):
    parser_classes = [MultiPartParser]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method == "POST":
            self._examine()  # Reading may take minutes, so it comes before the transaction.

    def _examine(self) -> None:
        is_form = self.request.content_type.startswith("multipart/")
        query = self.request.query_params.dict() | (self.request.POST.dict() if is_form else {})
        self.given = given = self.read(UploadQuery, query)
        name, chunks = self._file(is_form=is_form)
        where = {key: given[key] for key in ("world", "simulation") if key in given}
        self.importing = lifecycle.examine(
            user=self.user, name=given.get("name", name), chunks=chunks, choices=where
        )

    def request_identity(self) -> Any:
        with self.importing.source.path.open("rb") as file:
            return [self.given, hashlib.file_digest(file, "sha256").hexdigest()]

    def finalize_response(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        importing = getattr(self, "importing", None)
        if importing and not self.user.imports.filter(pk=importing.source.pk).exists():
            importing.source.path.unlink(missing_ok=True)  # It was a repeat, or was refused.
        return super().finalize_response(request, *args, **kwargs)

    @extend_schema(
        operation_id="imports_list", parameters=[PageQuery], responses=page_of(ImportSerializer)
    )
    def get(self, request: Request) -> Response:
        return self.page(ImportSerializer, self.user.imports.select_related("simulation__world"))

    @extend_schema(
        parameters=[UploadQuery],
        request={
            "multipart/form-data": UploadSerializer,
            "application/octet-stream": OpenApiTypes.BINARY,
        },
        responses={201: ImportSerializer},
    )
    def post(self, request: Request) -> Response:
        """Upload a file as the body, or as the form part `file`. Its format is detected."""
        self.importing.source.save()
        if not self.given["preview"]:
            self.importing.start()
        return self.answer(ImportSerializer, self.importing.source, 201)

    def _file(self, *, is_form: bool) -> tuple[str, Iterable[bytes]]:
        if is_form and (file := self.request.FILES.get("file")):
            return file.name, file.chunks()
        if is_form or (stream := self.request.stream) is None:
            raise Invalid(_("Send a file."), field="file")
        return "", iter(lambda: stream.read(CHUNK), b"")


class ImportEndpoint(Endpoint):
    @cached_property
    def importing(self) -> lifecycle.Importing:
        """Look the import up lazily, because a repeated request to cancel finds it gone."""
        return lifecycle.find(self.user, self.kwargs["import_id"])

    def state(self) -> Response:
        return self.answer(ImportSerializer, self.importing.source)


class OneImport(ImportEndpoint):
    @extend_schema(responses=ImportSerializer)
    def get(self, request: Request, import_id: UUID) -> Response:
        return self.state()

    @extend_schema(request=ChoicesSerializer, responses=ImportSerializer)
    def patch(self, request: Request, import_id: UUID) -> Response:
        """Correct the preview. `names` and `scenes` are added to those sent before."""
        self.importing.choose(request.data)
        return self.state()


class Scenes(ImportEndpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(StretchSerializer))
    def get(self, request: Request, import_id: UUID) -> Response:
        """List who is taken to be present in each scene of a prose text that is in preview."""
        return self.page(StretchSerializer, self.importing.plan.stretches)


class Ask(ImportEndpoint):
    @extend_schema(request=None, responses=ImportSerializer)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Have the language model read a prose text that is in preview, one scene at a call."""
        self.importing.ask_the_model()
        return self.state()


class Start(ImportEndpoint):
    @extend_schema(request=None, responses=ImportSerializer)
    def post(self, request: Request, import_id: UUID) -> Response:
        self.importing.start()
        return self.state()


class Undo(ImportEndpoint):
    @extend_schema(request=None, responses=ImportSerializer)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Cancel the import or, if it is done, take back what it made."""
        self.importing.take_back()
        return self.state()


class WorldArchive(WorldEndpoint):
    content_negotiation_class = IgnoreAcceptHeader

    @extend_schema(responses=file_of("application/zip"))
    def get(self, request: Request, slug: str) -> FileResponse:
        """Download the whole world, with all of its simulations."""
        return downloads.of_world(self.visit)


class CastExport(WorldEndpoint):
    content_negotiation_class = IgnoreAcceptHeader

    @extend_schema(responses=file_of("text/csv"))
    def get(self, request: Request, slug: str) -> FileResponse:
        return downloads.of_nodes(self.visit)


class CharacterExport(CharacterEndpoint):
    content_negotiation_class = IgnoreAcceptHeader

    @extend_schema(
        parameters=[MomentQuery, OpenApiParameter("export", location="path", enum=list(EXPORTS))],
        responses=file_of(*(export.media_type for export in EXPORTS.values()))
        | {(200, "application/json"): OpenApiTypes.OBJECT},
    )
    def get(self, request: Request, slug: str, export: str) -> FileResponse:
        return downloads.of_character(self.visit, self.viewpoint(), export)


urlpatterns = [
    path("imports", Imports.as_view()),
    path("imports/<uuid:import_id>", OneImport.as_view()),
    path("imports/<uuid:import_id>/scenes", Scenes.as_view()),
    path("imports/<uuid:import_id>/ask", Ask.as_view()),
    path("imports/<uuid:import_id>/start", Start.as_view()),
    path("imports/<uuid:import_id>/undo", Undo.as_view()),
    path("worlds/<handle:slug>/archive", WorldArchive.as_view()),
    path("worlds/<handle:slug>/cast.csv", CastExport.as_view()),
    path("nodes/<handle:slug>/export/<str:export>", CharacterExport.as_view()),
]
