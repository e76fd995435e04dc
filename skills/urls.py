from django.urls import include, path

from skills.views import edits, lists
from worlds.pages import WORLD

of_character = [
    path("", lists.skill_list, name="skills"),
    path("new/", edits.add_skill, name="skill-new"),
    path("<uuid:skill_id>/", lists.detail, name="skill"),
    path("<uuid:skill_id>/edit/", edits.edit, name="skill-edit"),
    path("<uuid:skill_id>/delete/", edits.delete, name="skill-delete"),
    path("<uuid:skill_id>/train/", edits.train, name="skill-train"),
    path("<uuid:skill_id>/use/", edits.use, name="skill-use"),
    path("conditions/new/", edits.add_condition, name="condition-new"),
    path("conditions/<uuid:condition_id>/edit/", edits.edit, name="condition-edit"),
    path("conditions/<uuid:condition_id>/delete/", edits.delete, name="condition-delete"),
]

urlpatterns = [path(WORLD + "characters/<handle:slug>/skills/", include(of_character))]
