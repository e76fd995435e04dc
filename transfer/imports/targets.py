"""Finds or creates the world that an import goes into."""

import re

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from chats.personas import assistant_of
from core import limits
from core.errors import Conflict, Invalid, NotFound
from transfer.manuscript import Format
from transfer.models import Import
from worlds import access
from worlds.access import Visit
from worlds.models import Role
from worlds.services.worlds import create_world, delete_world
from worlds.slugs import PATTERN, free_slug, normal_slug, validate_slug


def target_of(source: Import) -> Visit | None:
    """Return a visit to the target world, or None if that is yet to be created."""
    try:
        world = access.find_world(source.user, source.world)
    except NotFound:
        if source.world:
            _new_slug(source)  # This refuses a name that no new world could have.
        return None
    visit = access.visit(source.user, world, source.run)
    visit.require(Role.EDITOR)
    return visit


def settle(source: Import) -> Visit:
    """Return the target, creating its world if needed. An archive brings its own instead."""
    visit = target_of(source)
    if source.format in (Format.CHATGPT, Format.CLAUDE):
        slug = "" if visit or not source.world else _new_slug(source)
        return assistant_of(source.user, slug)[0]
    if visit:
        return visit
    slug, language = _new_slug(source), source.preview["language"]
    title = _new_title(source) or slug
    world = create_world(
        owner=source.user, slug=slug, title=title, language=language, forgetting=False
    )
    source.steps.create(kind="world")
    return access.visit(source.user, world)


def make_room(source: Import, existing: Visit | None) -> str:
    """Return the slug for an archive's world, deleting an empty world of the user's that has it."""
    if existing is None:
        return _new_slug(source)
    world = existing.world
    if world.nodes.exists() or existing.simulation.atoms.exists() or not existing.is_owner:
        detail = _("An archive makes a world of its own, and %s exists. Give it another name.")
        raise Conflict(detail % world.slug, code="slug_taken", field="world")
    delete_world(world=world)
    return world.slug


def _new_title(source: Import) -> str:
    return one_line(source.choices.get("title") or source.preview.get("title", ""))


def _new_slug(source: Import) -> str:
    if slug := normal_slug(source.world):
        if not (re.fullmatch(PATTERN, slug) and len(slug) <= limits.SLUG):
            raise Invalid(validate_slug.message, field="world")
        return slug
    taken = set(source.user.worlds.values_list("slug", flat=True))
    return free_slug(_new_title(source), taken, fallback="world")
