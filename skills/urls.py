from django.urls import include, path

from skills.views import browsing, editing
from worlds.pages import WORLD

of_character = [
    path("", browsing.skill_list, name="skills"),
    path("new/", editing.add_skill, name="skill-new"),
    path("<uuid:skill_id>/", browsing.detail, name="skill"),
    path("<uuid:skill_id>/edit/", editing.edit, name="skill-edit"),
    path("<uuid:skill_id>/delete/", editing.delete, name="skill-delete"),
    path("<uuid:skill_id>/train/", editing.train, name="skill-train"),
    path("<uuid:skill_id>/use/", editing.use, name="skill-use"),
    path("conditions/new/", editing.add_condition, name="condition-new"),
    path("conditions/<uuid:condition_id>/edit/", editing.edit, name="condition-edit"),
    path("conditions/<uuid:condition_id>/delete/", editing.delete, name="condition-delete"),
]

urlpatterns = [path(WORLD + "characters/<handle:slug>/skills/", include(of_character))]
