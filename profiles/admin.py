from django.contrib import admin

from core.admin import PrivateAdmin
from profiles.models import Profile


@admin.register(Profile)
class ProfileAdmin(PrivateAdmin):
    list_display = ["kind", "updated_at"]
