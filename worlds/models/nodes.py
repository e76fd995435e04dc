import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from core import limits
from worlds.models.simulations import Dated, Simulation
from worlds.models.worlds import World
from worlds.slugs import validate_slug


class Node(models.Model):
    """Anything in a world that has a name."""

    class Kind(models.TextChoices):
        CHARACTER = "character", _("Character")
        PLACE = "place", _("Place")
        OBJECT = "object", _("Object")
        FACTION = "faction", _("Faction")
        STORY = "story", _("Story")

    class Subtype(models.TextChoices):
        BACKGROUND_CHARACTER = "background_character", _("Background character")
        LANDMARK = "landmark", _("Landmark")
        ITEM = "item", _("Item")
        ITEM_STACK = "item_stack", _("Item stack")
        EQUIPMENT = "equipment", _("Equipment")
        CONTAINER = "container", _("Container")

    SUBTYPES: dict[str, list[Subtype]] = {
        Kind.CHARACTER: [Subtype.BACKGROUND_CHARACTER],
        Kind.PLACE: [Subtype.LANDMARK],
        Kind.OBJECT: [Subtype.ITEM, Subtype.ITEM_STACK, Subtype.EQUIPMENT, Subtype.CONTAINER],
    }

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    world = models.ForeignKey(World, models.CASCADE, related_name="nodes")
    simulation = models.ForeignKey(
        Simulation,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="own_nodes",
        help_text=_("Set when it exists in that simulation alone."),
    )
    forks = models.ManyToManyField(
        Simulation,
        blank=True,
        related_name="inherited_nodes",
        help_text=_("Where it exists too, because they were forked from its simulation."),
    )
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    subtype = models.CharField(_("subtype"), max_length=30, choices=Subtype, blank=True)
    slug = models.CharField(_("handle"), max_length=limits.SLUG, validators=[validate_slug])
    title = models.CharField(_("name"), max_length=limits.NAME)
    aliases = models.JSONField(_("also known as"), default=list, blank=True)
    description = models.TextField(_("description"), blank=True)
    is_narrator = models.BooleanField(
        _("all-knowing narrator"),
        default=False,
        help_text=_("Knows all that anyone does, without being there, and time takes none of it."),
    )
    has_portrait = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["title", "slug"]
        verbose_name = _("node")
        verbose_name_plural = _("nodes")
        constraints = [models.UniqueConstraint("world", "slug", name="node_slug_per_world")]
        indexes = [models.Index(fields=["slug"])]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return self.url_in(self.simulation or Simulation(world=self.world, slug=Simulation.MAIN))

    def url_in(self, simulation: Simulation) -> str:
        page = {"character": "character", "story": "story"}.get(self.kind, "node")
        return simulation.url(page, self.slug)

    @property
    def handle(self) -> str:
        return f"@{self.slug}"

    @property
    def is_object(self) -> bool:
        return self.kind == self.Kind.OBJECT

    @property
    def is_character(self) -> bool:
        return self.kind == self.Kind.CHARACTER


class Allegiance(Dated):
    """A record that a character joined or left a faction. The latest row applies."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="allegiances")
    faction = models.ForeignKey(Node, models.CASCADE, related_name="+")
    character = models.ForeignKey(Node, models.CASCADE, related_name="+")
    is_member = models.BooleanField(_("member"), default=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.character} ({self.faction})"
