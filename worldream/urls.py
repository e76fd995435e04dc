from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, URLResolver, include, path, re_path
from django.views.generic import TemplateView
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView

from core import error_responses
from worldream.demo.views import open_demo

schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2, OpenApiJsonRenderer])
reference = login_not_required(TemplateView.as_view(template_name="core/api_docs.html"))

api: list[URLPattern | URLResolver] = [
    path("schema", schema, name="api-schema"),
    path("docs", reference, name="api-docs"),
    path("", include("core.api.urls")),
    path("", include("worlds.api.urls")),
    path("", include("memories.api.urls")),
    path("", include("claims.api.urls")),
    path("", include("skills.api.urls")),
    path("", include("profiles.api")),
    path("", include("relations.api.urls")),
    path("", include("stories.api.urls")),
    path("", include("characters.api_urls")),
    path("", include("chats.api_urls")),
    path("", include("transfer.api")),
]

urlpatterns = [
    path("api/", include(api)),
    # Django's "view on site" redirect would tell any staff member the address of any row.
    re_path(r"^admin/r/", error_responses.not_found, {"exception": None}),
    path("admin/", admin.site.urls),
    path("", include("core.urls")),
    path("", include("worlds.urls")),
    path("", include("memories.urls")),
    path("", include("claims.urls")),
    path("", include("skills.urls")),
    path("", include("profiles.urls")),
    path("", include("relations.urls")),
    path("", include("worldream.account.urls")),
    path("", include("stories.urls")),
    path("", include("characters.urls")),
    path("", include("transfer.urls")),
    path("", include("chats.urls")),
    path("demo/", open_demo, name="demo"),
]

handler400 = "core.error_responses.bad_request"
handler403 = "core.error_responses.forbidden"
handler404 = "core.error_responses.not_found"
handler500 = "core.error_responses.server_error"
