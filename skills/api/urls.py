from django.urls import include, path

from skills.api import views

# A name may hold a slash, as in "Lesen/Schreiben", so the longer routes come first.
of_character = [
    path("skills", views.Skills.as_view()),
    path("skills/<path:name>/train", views.Train.as_view()),
    path("skills/<path:name>/check", views.SkillCheck.as_view()),
    path("skills/<path:name>/memories", views.SkillMemories.as_view()),
    path("skills/<path:name>", views.OneSkill.as_view()),
    path("skill-conditions", views.Conditions.as_view()),
    path("skill-conditions/<path:name>", views.OneCondition.as_view()),
]

urlpatterns = [path("nodes/<handle:slug>/", include(of_character))]
