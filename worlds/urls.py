from django.urls import include, path

from worlds.pages import WORLD
from worlds.views import members, nodes, simulations, viewpoints, worlds

in_world = [
    path("settings/", worlds.settings, name="settings"),
    path("calendar/", worlds.calendar, name="calendar"),
    path("delete/", worlds.world_delete, name="world-delete"),
    path("members/", members.member_list, name="members"),
    path("members/<int:member_id>/remove/", members.member_remove, name="member-remove"),
    path(
        "invitations/<int:invitation_id>/withdraw/",
        members.invitation_withdraw,
        name="invitation-withdraw",
    ),
    path("simulations/", simulations.simulation_list, name="simulations"),
    path("simulations/delete/", simulations.simulation_delete, name="simulation-delete"),
    path("moment/", viewpoints.go_to_moment, name="moment"),
    path("view-as/", viewpoints.view_as, name="view-as"),
    path("mentions/", nodes.mentions, name="mentions"),
    path("new/<slug:kind>/", nodes.node_new, name="node-new"),
    path("nodes/<handle:slug>/edit/", nodes.node_edit, name="node-edit"),
    path("nodes/<handle:slug>/delete/", nodes.node_delete, name="node-delete"),
]

urlpatterns = [
    path("", worlds.home, name="home"),
    path("new/", worlds.world_new, name="world-new"),
    path("join/<str:key>/", members.join, name="join"),
    path(WORLD, include(in_world)),
]
