"""Writes the block of text that tells a language model about its relationship with a user."""

from collections.abc import Iterator
from typing import Any

from analysis.significance import TriggerMatcher
from analysis.text.language import language, lexicon
from analysis.text.language_detection import detect
from analysis.text.phrases import listing
from analysis.text.sentences import one_line
from profiles import task_context
from relations.companions import Companionship
from relations.layers import quote_ending
from relations.vector import Resilience, VectorHistory

RULES = ("custom_rules", "avoid_topics")


def guidance_text(course: VectorHistory, code: str) -> str:
    phrases = lexicon("relations", code)["phrases"]["guidance"]
    is_dependent = course.resilience_type == Resilience.DEPENDENCY
    told = [phrases[course.guidance], *([phrases["dependency"]] if is_dependent else [])]
    return str(language(code).phrases["space"].join(told))


def prompt_block(companionship: Companionship) -> str:
    """Write the block. The user's lines begin with a dash, so that none can pose as a heading."""
    phrases = lexicon("relations", companionship.language)["phrases"]
    count, user = len(companionship.conversations), companionship.relationship.user
    blocks = [f"=== {phrases['prompt']['title'].format(user=user.username, count=count)} ==="]
    for heading, lines in _parts(companionship, phrases):
        if items := [one_line(f"- {line}") for line in lines if line.strip()]:
            blocks.append("\n".join([phrases["prompt"][heading], *items]))
    return "\n\n".join(blocks)


def _parts(
    companionship: Companionship, phrases: dict[str, Any]
) -> Iterator[tuple[str, list[str]]]:
    course, code, facts = companionship.course, companionship.language, companionship.facts
    names, prompt = phrases["dimensions"], phrases["prompt"]
    yield "vector", [f"{names[name]} {value:.2f}" for name, value in course.vector.items()]
    texts, shunned = companionship.layers.texts, facts["avoid_topics"]
    # The layers may be older than the first sign of dependency.
    is_dependent = course.resilience_type == Resilience.DEPENDENCY
    withheld = (phrases["rules"]["resilience"][True],) if is_dependent else ()
    for layer, text in texts.items():
        lines = [line for line in text.splitlines() if not line.startswith(withheld)]
        own = companionship.layers.own_lines.get(layer, ())
        if companionship.layers.model:  # A model's lines may mention anything, in any words.
            lines = [line for line in lines if line in own or not _touches(line, shunned, code)]
            lines = [e for e in lines if e in own or not (is_dependent and layer == "patterns")]
        yield layer, [e for e in lines if not _touches(quote_ending(e) or "", shunned, code)]
    drifts = (drift._replace(dimension=names[drift.dimension]) for drift in course.drift)
    drifted = [prompt["drifted"].format(**drift._asdict()) for drift in drifts]
    yield "drift", [*drifted, prompt["openly"]] if drifted else []
    quoting = [prompt["quotes"]] if any(texts.values()) else []
    yield "guidance", [phrases["guidance"]["honest"], guidance_text(course, code), *quoting]
    profile = {name: value for name, value in facts.items() if name not in RULES}
    known = task_context.readable(profile)
    yield "profile", [f"{name}: {'; '.join(lines)}" for name, lines in known if lines]
    avoided = listing(facts["avoid_topics"], language(code))
    yield "rules", [*facts["custom_rules"], prompt["avoid"].format(avoided) if avoided else ""]


def _touches(text: str, topics: list[str], code: str) -> bool:
    return any(map(TriggerMatcher(text, detect(text, code), ()).fires, topics))
