from django.urls import URLPattern, URLResolver, include, path

from stories.branches import views as branches
from stories.continuity import views as continuity
from stories.corrections import views as corrections
from stories.review.views import review
from stories.secrets import views as secrets
from stories.views import entries, stories, waiting_time
from worlds.pages import WORLD

in_world: list[URLPattern | URLResolver] = [
    path("stories/<handle:slug>/", stories.story_page, name="story"),
    path("stories/<handle:slug>/scene/", stories.scene_edit, name="scene-edit"),
    path("stories/<handle:slug>/scene/new/", stories.scene_new, name="scene-new"),
    path("stories/<handle:slug>/reread/", stories.reread, name="story-reread"),
    path("stories/<handle:slug>/review/", review, name="story-review"),
    path("stories/<handle:slug>/undo/", stories.undo_paste, name="paste-undo"),
    path("entries/<uuid:entry_id>/", entries.entry, name="entry"),
    path("entries/<uuid:entry_id>/edit/", entries.edit, name="entry-edit"),
    path("entries/<uuid:entry_id>/witness/", entries.witness, name="entry-witness"),
    path("entries/<uuid:entry_id>/delete/", entries.delete, name="entry-delete"),
    path("entries/<uuid:entry_id>/continuity/<uuid:memory_id>/", continuity.resolve, name="slip"),
    path("entries/<uuid:entry_id>/take-back-time/", waiting_time.take_back, name="time-take-back"),
    path("clock/accept/", waiting_time.accept, name="time-accept"),
    path("stories/<handle:slug>/continuity/", continuity.warning_list, name="continuity"),
    path("knowledge/", secrets.secret_list, name="secrets"),
    path("knowledge/secrets/new/", secrets.create, name="plot-secret-new"),
    path("knowledge/secrets/<uuid:secret_id>/", secrets.plot_secret, name="plot-secret"),
    path("knowledge/secrets/<uuid:secret_id>/edit/", secrets.edit, name="plot-secret-edit"),
    path("knowledge/secrets/<uuid:secret_id>/delete/", secrets.delete, name="plot-secret-delete"),
    path("knowledge/secrets/<uuid:secret_id>/knowers/", secrets.state, name="plot-secret-state"),
    path(
        "knowledge/secrets/<uuid:secret_id>/passages/<uuid:memory_id>/",
        secrets.judge,
        name="plot-secret-judge",
    ),
    path("knowledge/<uuid:memory_id>/", secrets.secret_map, name="secret"),
    path("branch/<int:number>/", branches.branch, name="branch"),
    path("branch/<int:number>/rewind/", branches.rewind_page, name="rewind"),
    path("characters/<handle:slug>/compare/", branches.comparison, name="compare"),
    path("characters/<handle:slug>/tell/<uuid:memory_id>/", entries.tell, name="memory-tell"),
    path("characters/<handle:slug>/merge/", corrections.merge, name="character-merge"),
    path("characters/<handle:slug>/split/", corrections.split, name="character-split"),
    path("characters/<handle:slug>/kind/", corrections.change_kind, name="character-kind"),
    path("stories/<handle:slug>/scene/<int:scene_id>/", corrections.scene_cast, name="scene-cast"),
]

urlpatterns = [path(WORLD, include(in_world))]
