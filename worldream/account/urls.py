from django.urls import path

from worldream.account import api, views

urlpatterns = [
    path("account/", views.account, name="account"),
    path("account/download/", views.download, name="account-download"),
    path("api/account/data", api.PersonalData.as_view()),
    path("api/account/delete", api.DeleteAccount.as_view()),
]
