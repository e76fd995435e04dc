"""What the pages call dimensions, cues and turning points."""

from django.utils.translation import gettext_lazy as _

DIMENSIONS = {
    "formality": _("Formality"),
    "warmth": _("Warmth"),
    "humor": _("Humour"),
    "depth": _("Depth"),
    "trust": _("Trust"),
    "energy": _("Energy"),
    "resilience": _("Resilience"),
}
LAYERS = {"base_tone": _("Base tone"), "patterns": _("Patterns"), "anchors": _("Anchors")}
CUES = {
    "polite_address": _("Polite address"),
    "formal": _("Formal wording"),
    "familiar_address": _("Familiar address"),
    "slang": _("Slang"),
    "affection": _("Affection"),
    "thanks": _("Heartfelt thanks"),
    "care": _("Care"),
    "businesslike": _("All business"),
    "hostile": _("Hostility"),
    "joke": _("A joke"),
    "earnest": _("In earnest"),
    "reflection": _("A large question"),
    "task": _("A task"),
    "disclosure": _("Confiding"),
    "reliance": _("Reliance"),
    "distrust": _("Distrust"),
    "eager": _("Eagerness"),
    "lively": _("An exclamation"),
    "weary": _("Weariness"),
    "curt": _("A curt reply"),
    "helped": _("Was helped"),
    "harmed": _("Was wronged"),
    "was_kind": _("Did a kindness"),
    "was_harsh": _("Did harm"),
    "disagreement": _("Disagreement"),
    "worked_through": _("Worked it through"),
    "stayed": _("Stayed through a disagreement"),
    "withdrew": _("Backed away"),
    "dependency": _("Has nobody else"),
    "correction": _("Asked for a change"),
    "tested": _("The first disagreement"),
    "rose": _("A sharp rise"),
    "fell": _("A sharp fall"),
}
