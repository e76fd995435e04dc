import json
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from core import jobs, models, tokens
from core.errors import Conflict, Invalid
from core.forms import refusals_shown_in
from core.pages import user_of
from core.stale_forms import EditMixin

admin.site.site_header = admin.site.site_title = "Worldream"
admin.site.enable_nav_sidebar = False  # The lists need the width.


class RecordAdmin(admin.ModelAdmin):
    """Shows rows that services write. It is read-only unless a subclass allows more."""

    addable = changeable = deletable = False
    has_own_version = False  # If False, `EditMixin` guards the form against stale edits.
    show_full_result_count = False

    class Media:
        css = {"all": ["worldream/admin.css"]}
        js = ["worldream/admin.js"]

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.addable and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.changeable and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.deletable and super().has_delete_permission(request, obj)

    def save_related(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing, because the service that `save_model` called has saved the relations."""

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, Any, Any]:
        """List only the chosen rows. The rows derived from them need no permission of their own."""
        name = self.opts.verbose_name_plural
        refused = {name for row in objs if not self.has_delete_permission(request, row)}
        listed = [_("%s, with all that belongs to it or came from it") % row for row in objs]
        return listed, {name: len(objs)}, refused, []

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        return self._log(request, obj, ADDITION, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        return self._log(request, obj, CHANGE, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        return [self._log(request, row, DELETION, "") for row in queryset]

    def _log(self, request: HttpRequest, row: Model, action: int, message: Any) -> LogEntry:
        """Log an action without the row's text, which would otherwise outlive its erasure."""
        return LogEntry.objects.create(
            user=user_of(request),
            content_type=ContentType.objects.get_for_model(row),
            object_id=str(row.pk),
            object_repr=f"{self.opts.verbose_name} {str(row.pk)[-8:]}",
            action_flag=action,
            change_message=json.dumps(message) if isinstance(message, list) else message,
        )

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except (Invalid, Conflict) as refusal:
            # The save has been rolled back. Show the form again, with the service's reason.
            request.refusal = refusal  # type: ignore[attr-defined]
            return super().changeform_view(request, *args, **kwargs)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> type[forms.ModelForm]:
        form_class = super().get_form(request, obj, change, **kwargs)
        if change and not self.has_own_version:
            form_class = type(form_class.__name__, (form_class, EditMixin), {})
        if (refusal := getattr(request, "refusal", None)) is None:
            return form_class

        def clean(form: forms.ModelForm) -> None:
            with refusals_shown_in(form):
                raise refusal

        return type(form_class.__name__, (form_class,), {"clean": clean})


class PrivateAdmin(RecordAdmin):
    """Shows each user only their own rows, even if the user is a superuser."""

    user_path = "user"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(**{self.user_path: request.user})


def changed_values(form: forms.ModelForm) -> dict[str, Any]:
    return {name: form.cleaned_data[name] for name in form.changed_data}


@admin.register(models.ApiToken)
class ApiTokenAdmin(RecordAdmin):
    deletable = True
    exclude = ["digest"]
    list_display = ["name", "user", "prefix", "read_only", "expires_at", "last_used_at"]
    list_select_related = ["user"]
    search_fields = ["name", "user__username"]

    def delete_model(self, request: HttpRequest, obj: models.ApiToken) -> None:
        tokens.revoke_token(user=obj.user, token_id=obj.pk)


@admin.register(models.SetupKey)
class SetupKeyAdmin(RecordAdmin):
    deletable = True
    fields = ["created_at"]


@admin.register(models.IdempotencyRecord)
class IdempotencyRecordAdmin(RecordAdmin):
    fields = ["created_at", "status"]


@admin.register(models.Removal)
class RemovalAdmin(RecordAdmin):
    fields = ["kind", "created_at"]
    list_display = ["kind", "created_at"]


@admin.register(models.Notification)
class NotificationAdmin(PrivateAdmin):
    deletable = True
    list_display = ["text", "user", "is_read", "created_at"]
    list_filter = ["is_read"]
    list_select_related = ["user"]


@admin.register(models.Job)
class JobAdmin(RecordAdmin):
    actions = ["retry"]
    list_display = ["task", "subject", "state", "attempts", "error", "reissue_at"]
    list_filter = ["state", "task"]

    @admin.action(description=_("Try again now"), permissions=["retry"])
    def retry(self, request: HttpRequest, queryset: QuerySet[models.Job]) -> None:
        jobs.retry_now(queryset)

    def has_retry_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("core.change_job")


@admin.register(models.ModelServer)
class ModelServerAdmin(RecordAdmin):
    fields = ["model", "url"]


@admin.register(models.ModelCall)
class ModelCallAdmin(RecordAdmin):
    deletable = True
    list_display = [
        "created_at",
        "user",
        "purpose",
        "prompt_tokens",
        "completion_tokens",
        "failure",
    ]
    list_filter = ["purpose", "model", "failure"]
    list_select_related = ["user"]
