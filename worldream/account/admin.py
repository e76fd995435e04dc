"""Accounts in the admin. Deleting one there does all that deleting it on its own page does."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.db.models import QuerySet
from django.http import HttpRequest

from core.errors import Conflict
from core.models import User
from worldream.account.deletion import close_account, require_another_administrator


class AccountChangeForm(UserChangeForm):
    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not all(given.get(right) for right in ("is_active", "is_staff", "is_superuser")):
            try:
                require_another_administrator(self.instance)
            except Conflict as refusal:
                raise forms.ValidationError(refusal.detail) from refusal
        return given


@admin.register(User)
class AccountAdmin(UserAdmin):
    form = AccountChangeForm
    readonly_fields = ["date_joined"]  # A restore recognises an account by it.

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, Any, Any]:
        """List only the accounts, not their private rows. An owner of worlds stays protected."""
        *_listed, protected = super().get_deleted_objects(objs, request)
        names = [str(user) for user in objs]
        return names, {self.opts.verbose_name_plural: len(names)}, set(), protected

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        """Log nothing, because the log would keep the name."""
        return []

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        close_account(user=obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            close_account(user=user)
