from django.contrib import admin

from core.admin import PrivateAdmin
from profiles.models import Profile, Suggestion


@admin.register(Profile)
class ProfileAdmin(PrivateAdmin):
    list_display = ["kind", "updated_at"]


@admin.register(Suggestion)
class SuggestionAdmin(PrivateAdmin):
    list_display = ["field", "value", "made_by", "created_at"]
