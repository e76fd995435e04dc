"""Condenses, edits and restores a relationship's layers."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from analysis.text.tokens import count_tokens
from core import jobs
from core.errors import Invalid, NotFound, require_editable
from core.llm import background
from relations import tasks
from relations.companions import Companionship
from relations.layers import BUDGETS, condense, quote_ending, shortened
from relations.models import Layers, Relationship
from relations.vector import VectorHistory

Origin = Layers.Origin
OwnLines = Mapping[str, list[str]]  # These are the lines that the user wrote, by layer.


@transaction.atomic
def sleep(*, relationship: Relationship, only_if_due: bool = False) -> Layers:
    """Condense now. If this fails, the old layers stay."""
    now = Companionship(lock_or_create(relationship))
    if only_if_due and now.until_sleep:
        return now.layers
    if now.conversations:
        now.relationship.slept_through = max(c.pk for c in now.conversations)
        now.relationship.save(update_fields=["slept_through"])
        _enqueue_wording(now.relationship)
    own = now.layers.own_lines
    return _add_version(now, Origin.SLEEP, condense(now.course, now.language, own), own)


@transaction.atomic
def save_model_lines(
    *, seen: Companionship, written: Mapping[str, Sequence[str]], model: str
) -> None:
    """Store a model's lines, unless the relationship has changed since it was shown `seen`."""
    seen.relationship.user.lock()
    if (relationship := Relationship.objects.filter(pk=seen.relationship.pk).first()) is None:
        return
    now, own = Companionship(relationship), seen.layers.own_lines
    is_same = now.course.steps[: len(seen.course.steps)] == seen.course.steps
    if is_same and now.layers.pk == seen.layers.pk:
        texts = condense(seen.course, now.language, own, written)
        _add_version(now, Origin.SLEEP, texts, own, model)


@transaction.atomic
def edit_layers(*, relationship: Relationship, **texts: str) -> Layers:
    """Save edited layers. Added or changed lines become the user's own, which sleep keeps."""
    require_editable(texts, BUDGETS.keys())
    now = Companionship(lock_or_create(relationship))
    own = dict(now.layers.own_lines)
    for layer, text in texts.items():
        lines = list(filter(None, map(one_line, text.splitlines())))
        texts[layer] = "\n".join(lines)
        if (size := count_tokens(texts[layer])) > BUDGETS[layer]:
            detail = _("This is about %(size)d tokens, and there is room for %(budget)d.")
            raise Invalid(detail % {"size": size, "budget": BUDGETS[layer]}, field=layer)
        condensed = set(now.layers.texts[layer].splitlines()) - set(own.get(layer, ()))
        own[layer] = [line for line in lines if line not in condensed]
    return _add_version(now, Origin.EDIT, now.layers.texts | texts, own, now.layers.model)


@transaction.atomic
def restore_layers(*, relationship: Relationship, version: int) -> Layers:
    now = Companionship(lock_or_create(relationship))
    if (earlier := now.versions.filter(pk=version).first()) is None:
        raise NotFound
    return _add_version(now, Origin.RESTORE, earlier.texts, earlier.own_lines, earlier.model)


def lock_or_create(relationship: Relationship) -> Relationship:
    """Take the locks, and return the row as it now is. It is created if it is missing."""
    if simulation := relationship.simulation:
        simulation.lock()
        if not (relationship.character_id and simulation.has_node(relationship.character_id)):
            raise NotFound
    relationship.user.lock()
    parties = {name: getattr(relationship, name) for name in ("user", "simulation", "character")}
    return Relationship.objects.get_or_create(**parties)[0]


def enqueue_if_due(relationship: Relationship) -> None:
    if not Companionship(relationship).until_sleep:
        jobs.enqueue(tasks.sleep_if_due, relationship.pk, user=relationship.user)


def recondense(relationship: Relationship) -> None:
    """Condense again after a conversation changed, and drop its old quotes from every version."""
    now = Companionship(relationship)
    versions = list(now.versions)
    staying = {shortened(found.quote) for c in now.conversations for found in c.scoring.evidence}
    quotes = {quote for version in versions for quote in _quotes_in(version)}
    gone = {quote for quote in quotes if quote[1:-1] not in staying}
    for version in versions:
        if version.model:  # A model's lines may retell anything, quoted or not.
            for layer in BUDGETS:
                setattr(version, layer, "\n".join(version.own_lines.get(layer, ())))
            version.model = ""
        _unquote(version, gone)
        version.save()
    through = relationship.slept_through
    course = VectorHistory([c.scoring for c in now.conversations if c.pk <= through])
    own = now.layers.own_lines
    _add_version(now, Origin.SLEEP, condense(course, now.language, own), own)
    _enqueue_wording(relationship)


def _enqueue_wording(relationship: Relationship) -> None:
    background.enqueue(tasks.word_layers, relationship.pk, user=relationship.user)


def _quotes_in(version: Layers) -> Iterator[str]:
    for layer, text in version.texts.items():
        condensed = set(text.splitlines()) - set(version.own_lines.get(layer, ()))
        yield from filter(None, map(quote_ending, condensed))


def _unquote(version: Layers, quotes: Collection[str]) -> None:
    """Remove each condensed line that ends in such a quote. An own line loses only the quote."""
    for layer, text in version.texts.items():
        own = {line: line for line in version.own_lines.get(layer, ())}
        for quote in quotes:
            own = {line: rest.replace(quote, "").strip() for line, rest in own.items()}
        lines = text.splitlines()
        kept = (line for line in lines if line in own or quote_ending(line) not in quotes)
        setattr(version, layer, "\n".join(filter(None, (own.get(line, line) for line in kept))))
        version.own_lines[layer] = list(filter(None, own.values()))


def _add_version(
    now: Companionship, origin: str, texts: Mapping[str, str], own: OwnLines, model: str = ""
) -> Layers:
    if texts == now.layers.texts:
        return now.layers
    return now.relationship.versions.create(origin=origin, own_lines=own, model=model, **texts)
