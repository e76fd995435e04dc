from django.db import models
from django.utils.translation import gettext_lazy as _

from core import limits
from core.models import User
from relations.models import Conversation
from worlds.models import Node, Scene, Simulation, Turn, World


class Persona(models.Model):
    """Links a user to the character who speaks for them in a world, and to their chats' story."""

    user = models.ForeignKey(User, models.CASCADE, related_name="personas")
    world = models.ForeignKey(World, models.CASCADE, related_name="personas")
    character = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    story = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    assistant = models.ForeignKey(
        Node,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text=_("In the one world where their assistant lives."),
    )

    class Meta:
        constraints = [models.UniqueConstraint("user", "world", name="one_persona_per_world")]

    def __str__(self) -> str:
        return f"{self.user} in {self.world}"


class Transcript(models.Model):
    """A chat whose client keeps the history and sends it with each request."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="transcripts")
    persona = models.ForeignKey(Persona, models.CASCADE, related_name="transcripts")
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, blank=True, related_name="+")
    key = models.CharField(
        max_length=limits.NAME, blank=True, help_text=_("The client's name for it, if it gave one.")
    )
    roster = models.JSONField(
        default=dict, blank=True, help_text=_("Whether each member was there at the last sync.")
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                *("simulation", "persona", "key"),
                condition=~models.Q(key=""),
                name="one_chat_per_key",
            )
        ]

    def __str__(self) -> str:
        return str(self.scene or self.persona)


class TranscriptLine(models.Model):
    """A line that the client has sent, identified by a hash of its text.

    It outlasts its entries, so that what the author deletes is not stored again.
    """

    class Removal(models.TextChoices):
        """Why a line's entries are gone. If neither applies, the author deleted them."""

        ERASED = "erased", _("Erased")
        REWOUND = "rewound", _("Rewound")

    transcript = models.ForeignKey(Transcript, models.CASCADE, related_name="lines")
    number = models.PositiveIntegerField(_("number"))
    mark = models.CharField(max_length=21, db_index=True, help_text=_("Its role, and the hash."))
    turns = models.ManyToManyField(Turn, blank=True, related_name="+")
    parts = models.PositiveIntegerField(default=1, help_text=_("How many entries it became."))
    removal = models.CharField(max_length=10, choices=Removal, blank=True)
    follows = models.PositiveIntegerField(
        null=True, blank=True, help_text=_("While it is set aside, the line that it came after.")
    )
    speaker = models.CharField(
        max_length=limits.SLUG, blank=True, help_text=_("The slug of whom the client named.")
    )
    heard_by = models.JSONField(
        default=dict, blank=True, help_text=_("Who the client says did or did not hear it.")
    )

    class Meta:
        constraints = [models.UniqueConstraint("transcript", "number", name="one_line_per_number")]

    def __str__(self) -> str:
        return str(self.number)


class ConversationSource(models.Model):
    """The range of entries that a saved conversation copies and stays in step with."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="+")
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, blank=True, related_name="+")
    first = models.PositiveIntegerField(_("first turn"))
    last = models.PositiveIntegerField(_("last turn"))

    def __str__(self) -> str:
        return str(self.conversation)

    @property
    def turns(self) -> models.QuerySet[Turn]:
        return Turn.objects.filter(scene=self.scene, sequence__range=(self.first, self.last))


class GatewayRequest(models.Model):
    """How the gateway understood one recent request. It holds hashes of messages, and no text."""

    class Outcome(models.TextChoices):
        REPLY = "reply", _("A reply in a chat.")
        FOR_ALL = (
            "for_all",
            _(
                "It does not say which member of the group is to answer. The model got no "
                "memories, and only the lines that all have heard."
            ),
        )
        DRAFT = "draft", _("A draft of your own next line. The model got no memories.")
        NO_CHAT = "no_chat", _("No message is clearly a line of a chat, so nothing was stored.")
        SIDE_TASK = (
            "side_task",
            _("The client's own task, such as a title. It was passed on, and nothing was stored."),
        )
        HAS_MEMORY = (
            "has_memory",
            _("The extension has added the memories. It was passed on, and nothing was stored."),
        )
        MERGED = (
            "merged_messages",
            _(
                "The client has merged the group's lines with its instructions, so secrets cannot "
                "be kept. Set Prompt Post-Processing to None, or use the extension."
            ),
        )
        UNKNOWN_SPEAKER = "unknown_speaker", _("This world has nobody of the next speaker's name.")
        REMOVED = "message_removed", _("Your lines in it were removed in Worldream.")

    user = models.ForeignKey(User, models.CASCADE, related_name="gateway_requests")
    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="+")
    character = models.ForeignKey(Node, models.CASCADE, related_name="+")
    outcome = models.CharField(max_length=20, choices=Outcome)
    # Each run of alike messages is a list of their kind, their role and how many they are.
    runs = models.JSONField(default=list)
    withheld = models.PositiveIntegerField(default=0)
    marks = models.JSONField(default=list)  # These are of its last messages.
    floating = models.JSONField(default=list)  # So far from the end, messages move along.
    last_line = models.CharField(max_length=21, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.outcome
