from django.urls import path

from chats.named.api import Transcripts

urlpatterns = [path("worlds/<handle:slug>/transcripts", Transcripts.as_view())]
