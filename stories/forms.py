from dataclasses import replace
from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from analysis.text.words import digest
from core import limits
from core.forms import TextField, refusals_shown_in
from memories import ratings
from memories.aging import Fate
from memories.services import aging_runs
from stories.branches.first_date import is_undated
from stories.composer import Composed, compose
from worlds import dates, time_steps
from worlds.access import Visit
from worlds.calendar import DAY
from worlds.date_formats import read_typed
from worlds.fields import NodeField, NodesField, StoryTimeField, WorldForm
from worlds.models import EventType, Node, Turn
from worlds.turns import WITNESS_KINDS, Draft

LONG_JUMP = 31 * DAY

EVENT_TYPES = [
    ("", _("They were there")),
    (EventType.TOLD.value, _("They are told of it")),
    (EventType.DREAMED.value, _("They dream it")),
    (EventType.EXPERIENCED.value, _("It happens to them all")),
    (EventType.OBSERVED.value, _("They only watch")),
]
PAUSES = {
    "": _("Right away"),
    "+1 hour": _("An hour later"),
    "+1 day": _("The next day"),
    "+4 days": _("Some days later"),
    "+1 week": _("A week later"),
    "+1 month": _("A month later"),
    "+1 year": _("A year later"),
}


class EntryForm(WorldForm):
    leap: int | None = None  # This is the time that the writer is asked to confirm.

    type = forms.ChoiceField(
        label=_("Type"), choices=Turn.Type, initial=Turn.Type.NARRATION, widget=forms.RadioSelect
    )
    speaker = NodeField(Node.Kind.CHARACTER, label=_("Speaker"), empty_label=_("Nobody"))
    body = TextField(label=_("Text"), rows=4, mentions=True, max_length=limits.TEXT)
    witnesses = NodesField(WITNESS_KINDS, label=_("Who witnesses it?"))
    story_time = StoryTimeField(label=_("When"))
    event_type = forms.ChoiceField(
        label=_("How they learn it"), choices=EVENT_TYPES, required=False
    )
    place = NodeField(Node.Kind.PLACE, label=_("Place"))
    importance = Turn._meta.get_field("importance").formfield(min_value=1, max_value=10)
    is_lie = forms.BooleanField(
        label=_("It is a lie, which the listeners cannot tell"), required=False
    )

    @property
    def digest(self) -> str:
        """Return a digest of the changes, to check that what is saved is what was previewed."""
        return digest(sorted((name, repr(self[name].data)) for name in self.changed_data))

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("type") == Turn.Type.DIALOG and not given.get("speaker"):
            self.add_error("speaker", _("Choose who speaks."))
        if given.get("is_lie") and given.get("type") != Turn.Type.DIALOG:
            self.add_error("is_lie", _("Only dialog can be a lie."))
        if given.get("story_time") is not None:
            self._confirm_long_jump(given["story_time"])
        return given

    def _confirm_long_jump(self, time: int) -> None:
        """Ask before a long jump in time, since a mistyped year would wipe out many memories."""
        simulation, calendar = self.visit.simulation, self.visit.world.calendar
        if simulation.is_real or simulation.now is None or time - simulation.now < LONG_JUMP:
            return
        is_first_date = not self.is_step("story_time") and is_undated(simulation)
        if is_first_date or self.data.get("leap") == str(time):
            return
        if lost := aging_runs.preview(simulation=simulation, until=time).counts[Fate.FORGET]:
            self.leap = time
            question = ngettext(
                "This moves the clock to %(time)s, and %(count)d memory will be forgotten. "
                "Send it again to go ahead.",
                "This moves the clock to %(time)s, and %(count)d memories will be forgotten. "
                "Send it again to go ahead.",
                lost,
            )
            values = {"time": dates.format_time(time, calendar), "count": lost}
            self.add_error("story_time", question % values)


class EntryEditForm(EntryForm):
    def __init__(self, visit: Visit, turn: Turn, data: Any) -> None:
        initial = {name: getattr(turn, name, None) for name in self.base_fields}
        initial["is_lie"] = hasattr(turn, "telling") and turn.telling.is_lie
        initial["witnesses"] = list(turn.witnesses.all())
        auto_id = f"turn{turn.sequence}_%s"
        super().__init__(visit, data, initial=initial, edits=True, auto_id=auto_id)
        cast(StoryTimeField, self.fields["story_time"]).origin = turn.story_time

    @property
    def changes(self) -> dict[str, Any]:
        return super().changes | {"is_relative": self.is_step("story_time")}


class NewEntryForm(EntryForm):
    body = TextField(label=_("What happens next?"), rows=4, mentions=True, max_length=limits.PASTE)
    witnesses = NodesField(WITNESS_KINDS, label=_("Who witnesses it?"), show_hidden_initial=True)
    is_whisper = forms.BooleanField(
        label=_("Only for this entry, as in a whisper"),
        required=False,
        help_text=_("Otherwise, whoever you untick has left the scene."),
    )
    story_time = StoryTimeField(label=_("When"), required=False)
    place = None  # type: ignore[assignment]
    keep_whole = forms.BooleanField(label=_("Keep a long text as one entry"), required=False)
    keep_clock = forms.BooleanField(label=_("Leave the clock where it is"), required=False)
    has_steps = False  # The writer is being asked about time that the text lets pass.
    composed: Composed

    def clean(self) -> dict[str, Any]:
        given = super().clean()
        if given.get("type") != Turn.Type.DIALOG:
            given["speaker"] = None  # The field is hidden, and may hold an earlier choice.
        self._reject_departed_witnesses(given.get("witnesses", []))
        self.cleaned_data = given | {"is_relative": self.is_step("story_time")}
        if not self.errors:
            with refusals_shown_in(self):
                self.composed = self._compose()
                self._confirm_passing_time()
        return self.cleaned_data

    def read_ahead(self) -> None:
        speaker = self.visit.directory.character_named(self.data.get("speaker", ""))
        kind = (
            Turn.Type.DIALOG if self.data.get("type") == Turn.Type.DIALOG else Turn.Type.NARRATION
        )
        body = self.data.get("body", "")[: limits.PASTE].replace("\r\n", "\n").strip()
        draft = Draft(body=body, type=kind, speaker=speaker if kind == Turn.Type.DIALOG else None)
        drafts = compose(draft, self.visit.directory, is_stated=True).drafts
        ratings.read_ahead([body, *(each.body for each in drafts)], self.visit.world.language)

    def _compose(self) -> Composed:
        """The scene's cast is only a default. Ticks that the writer changed are never overruled."""
        given = dict(self.cleaned_data)
        is_whole = given.pop("keep_whole") or given["type"] == Turn.Type.NOTE
        has_steps = not (given.pop("keep_clock") or self.visit.simulation.is_real)
        draft = Draft(is_private=given.pop("is_whisper"), **given)
        if is_whole:
            return Composed([draft], None)
        is_changed = set(given["witnesses"]) != set(self.initial["witnesses"])
        is_stated = bool(is_changed or draft.is_private or draft.event_type or draft.is_lie)
        drafts, cast = compose(draft, self.visit.directory, is_stated=is_stated)
        has_steps &= draft.story_time is None and not draft.event_type
        return Composed(
            [each if has_steps else replace(each, passes=None) for each in drafts], cast
        )

    def _confirm_passing_time(self) -> None:
        """Show how far the narration would move the clock, before it does."""
        simulation, calendar = self.visit.simulation, self.visit.world.calendar
        steps, time = [d.passes for d in self.composed.drafts if d.passes], simulation.present
        for step in steps:
            time += time_steps.seconds_in(step, calendar, time)
        if not steps or self.data.get("leap") == str(time - simulation.present):
            return
        self.leap, self.has_steps = time - simulation.present, True
        lost = aging_runs.preview(simulation=simulation, until=time).counts[Fate.FORGET]
        question = _(
            "This text lets time pass: %(steps)s. Memories that will be forgotten: %(count)d. "
            "Send it again to go ahead."
        )
        values = {"steps": ", ".join(map(time_steps.describe, steps)), "count": lost}
        self.add_error("body", question % values)

    def _reject_departed_witnesses(self, ticked: list[Node]) -> None:
        """Reject witnesses who are ticked only because the page was loaded before they left."""
        name, present = self["witnesses"].html_initial_name, self.initial["witnesses"]
        data = cast(QueryDict, self.data).copy()
        if gone := [n for n in ticked if n.slug in data.getlist(name) and n not in present]:
            data.setlist("witnesses", [node.slug for node in ticked if node not in gone])
            data.setlist(name, [node.slug for node in present])
            self.data = data
            notice = _("%s left the scene meanwhile. Check who is ticked, and send it again.")
            self.add_error("witnesses", notice % ", ".join(node.title for node in gone))


class SceneForm(WorldForm):
    place = NodeField(Node.Kind.PLACE, label=_("Place"))
    cast = NodesField(label=_("Who is present?"))


class NewSceneForm(SceneForm):
    name = forms.CharField(label=_("Name"), max_length=limits.NAME)
    later = forms.ChoiceField(label=_("It takes place"), choices=PAUSES, required=False)
    field_order = ["name", "later"]

    @property
    def begins_at(self) -> int | None:
        later, calendar = self.cleaned_data.get("later"), self.visit.world.calendar
        return read_typed(later, calendar, self.visit.simulation.present) if later else None


class TellForm(WorldForm):
    listeners = NodesField(WITNESS_KINDS, label=_("Who is told?"))
    content = TextField(
        label=_("What is said"),
        mentions=True,
        max_length=limits.TEXT,
        help_text=_("Change it, and it is a lie. The listeners cannot tell."),
    )
    is_honest = forms.BooleanField(
        label=_("These are only other words for the truth"), required=False
    )
    story_time = StoryTimeField(label=_("When"), required=False)

    def clean(self) -> dict[str, Any]:
        return self.cleaned_data | {"is_relative": self.is_step("story_time")}


class RangeForm(forms.Form):
    first = forms.IntegerField(min_value=1, max_value=2**31 - 1)
    last = forms.IntegerField(min_value=1, max_value=2**31 - 1)
    version = forms.CharField()
