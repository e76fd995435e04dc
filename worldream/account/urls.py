from django.urls import path

from worldream.account import api, views
from worldream.account.tokens import api as token_api
from worldream.account.tokens import views as token_views

urlpatterns = [
    path("account/", views.account, name="account"),
    path("account/download/", views.download, name="account-download"),
    path("account/tokens/", token_views.token_list, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", token_views.token_revoke, name="token-revoke"),
    path("people/", views.people, name="people"),
    path("people/<int:user_id>/reset/", views.reset_link, name="reset-link"),
    path(
        "people/invitations/<int:invitation_id>/withdraw/",
        views.invitation_withdraw,
        name="account-invitation-withdraw",
    ),
    path("api/account/data", api.PersonalData.as_view()),
    path("api/account/delete", api.DeleteAccount.as_view()),
    path("api/tokens", token_api.Tokens.as_view()),
    path("api/tokens/<int:token_id>", token_api.TokenDetail.as_view()),
]
