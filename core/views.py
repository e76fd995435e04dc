from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from axes.utils import reset as forget_login_attempts
from django.conf import settings
from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from core import accounts, health, notifications, progress
from core.errors import NotFound
from core.forms import AccountForm, refusals_shown_in
from core.models import User
from core.pages import paged, posted, show, user_of
from core.resubmission import repeatable


@login_not_required
@require_safe
def health_check(request: HttpRequest) -> HttpResponse:
    status = health.check()
    return JsonResponse({"status": status}, status=200 if status is health.Health.OK else 503)


class Login(auth_views.LoginView):
    template_name = "core/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            **kwargs,
            open_registration=settings.OPEN_REGISTRATION,
            needs_administrator=accounts.needs_administrator(),
        )


class PasswordChange(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "core/password.html"
    success_url = reverse_lazy("home")
    success_message = _("Your password has been changed.")


class PasswordReset(SuccessMessageMixin, auth_views.PasswordResetConfirmView):
    """Sets a new password, from a link that an administrator has passed on."""

    template_name = "core/password.html"
    success_url = reverse_lazy("login")
    success_message = _("Your password has been changed.")

    def form_valid(self, form: Any) -> HttpResponse:
        forget_login_attempts(username=form.user.username)
        return super().form_valid(form)

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        if not self.validlink:
            raise NotFound(_("This link has been used or has expired. Ask for a new one."))
        return super().render_to_response(context, **options)


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    accounts.require_setup_key(key)
    create = partial(accounts.create_administrator, key=key)
    return sign_up(request, create, "core/sign_up.html", {"heading": _("Create the administrator")})


@login_not_required
def register(request: HttpRequest) -> HttpResponse:
    if not settings.OPEN_REGISTRATION:
        raise NotFound(_("Registration is closed. Ask the administrator for an account."))
    context = {"heading": _("Create an account")}
    return sign_up(request, accounts.create_user, "core/sign_up.html", context)


def sign_up(
    request: HttpRequest, create: Callable[..., User], template: str, context: dict[str, Any]
) -> HttpResponse:
    form = AccountForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data
            user = create(username=given["username"], password=given["password1"])
            auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
            return redirect("home")
    return show(request, template, {"form": form, **context})


@repeatable
def notification_list(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "POST":
        notifications.mark_read(user=user)
        return redirect("notifications")
    page = paged(request, user.notifications.all(), 50)
    return show(request, "core/notifications.html", {"page": page})


@require_safe
def progress_report(request: HttpRequest, watch: UUID) -> HttpResponse:
    return JsonResponse(progress.of(watch))


@require_safe
def model_status(request: HttpRequest) -> HttpResponse:
    """Render the notice about local models, which pages ask for again while one downloads."""
    return show(request, "core/model_status.html", {})
