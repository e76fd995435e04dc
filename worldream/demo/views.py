from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.pages import user_of
from worldream.demo.builder import build_demo


@require_POST
def open_demo(request: HttpRequest) -> HttpResponse:
    world = build_demo(owner=user_of(request))
    messages.success(request, _("This world is yours to change, or to delete in its settings."))
    return redirect(world)
