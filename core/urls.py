from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from core import views
from core.llm.views import model_settings
from core.resubmission import repeatable

urlpatterns = [
    path("healthz", views.health_check),
    path("setup/<str:key>/", views.setup, name="setup"),
    path("register/", views.register, name="register"),
    path("login/", views.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("account/password/", views.PasswordChange.as_view(), name="password"),
    path("reset/<uidb64>/<token>/", views.PasswordReset.as_view(), name="password-reset"),
    path("language/", repeatable(login_not_required(set_language)), name="language"),
    path("language-model/", model_settings, name="llm"),
    path("progress/<uuid:watch>/", views.progress_report, name="progress"),
    path("model-status/", views.model_status, name="model-status"),
    path("notifications/", views.notification_list, name="notifications"),
]
