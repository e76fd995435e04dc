"""A small world, driven through the API in the words of a test."""

import copy
import re
from collections import defaultdict
from datetime import datetime
from urllib.parse import quote
from uuid import UUID, uuid4

from django.apps import apps
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from core.llm import connection
from core.models import User
from worlds.models import World

START = "1203-05-07T12:00:00Z"
TIERS = ("short_term", "medium_term", "long_term")
AN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Tale:
    run = "main"

    def __init__(self, api, slug="vale", cast=("Mira", "Erik", "Ash"), **settings):
        self.api, self.slug = api, slug
        self.id = api.post("/worlds", {"slug": slug, "title": slug.title(), **settings})["id"]
        self.add("story", "Saga")
        for name in cast:
            self.add("character", name)

    @property
    def world(self):
        return World.objects.get(pk=self.id)

    def fork(self, slug="fork", **given):
        """The same tale, told in a fork."""
        self.api.post(
            f"/worlds/{self.id}/simulations", {"slug": slug, "fork_of": self.run, **given}
        )
        forked = copy.copy(self)
        forked.run = slug
        return forked

    def node(self, slug):
        return self.world.nodes.get(slug=slug)

    def url(self, page, *args):
        return self.world.simulations.get(slug=self.run).url(page, *args)

    def at(self, node, route="", query=""):
        run = "" if self.run == "main" else f"&simulation={self.run}"
        return f"/nodes/{node}{route}?world={self.id}{run}{query and '&'}{query}"

    def of_world(self, route):
        return f"/worlds/{self.id}{route}?simulation={self.run}"

    def add(self, kind, title, **fields):
        return self.api.post("/nodes", {"world": self.id, "kind": kind, "title": title, **fields})

    def write(self, body, *witnesses, **fields):
        given = {"body": body, **({"witnesses": witnesses} if witnesses else {}), **fields}
        if self.clock is None:
            given.setdefault("timestamp", START)
        return self.api.post(self.at("saga", "/entries"), given)

    @property
    def clock(self):
        return self.api.get(self.of_world("/clock"))["now"]

    def tell(self, who, memory, *listeners, status=201, **fields):
        given = {"listeners": listeners, **fields}
        return self.api.post(self.at(who, f"/memories/{memory['id']}/tell"), given, status)

    def entries(self):
        return self.api.get(self.at("saga", "/entries", "limit=1000"))["results"]

    def remember(self, who, content, **fields):
        given = {"content": content, "timestamp": START, **fields}
        return self.api.post(self.at(who, "/memories"), given)

    def revise(self, who, memory, status=200, **edits):
        return self.api.put(self.at(who, f"/memories/{memory['id']}"), edits, status)

    def forget(self, who, memory, status=204, **given):
        return self.api.delete(self.at(who, f"/memories/{memory['id']}"), given, status)

    def restore(self, who, memory):
        return self.api.post(self.at(who, f"/memories/{memory['id']}/restore"), status=200)

    def memory(self, who, memory, query=""):
        return self.api.get(self.at(who, f"/memories/{memory['id']}", query))

    def transitions(self, who, memory):
        return self.api.get(self.at(who, f"/memories/{memory['id']}/transitions"))["results"]

    def tiers(self, who, query=""):
        return self.api.get(self.at(who, "/memories", query))

    def held(self, who, query=""):
        tiers = self.tiers(who, query)
        return [memory for tier in TIERS for memory in tiers[tier]]

    def texts(self, who, query=""):
        return sorted(memory["content"] for memory in self.held(who, query))

    def archive(self, who, query=""):
        return self.api.get(self.at(who, "/memories/archive", query))["results"]

    def process(self, who, until, **options):
        given = {"current_date": until, **options}
        return self.api.post(self.at(who, "/memories/process"), given, 200)

    def move_clock(self, now):
        return self.api.post(self.of_world("/clock"), {"now": now}, 200)

    def results(self, who, query, **options):
        return self.api.post(self.at(who, "/recall"), {"query": query, **options}, 200)["results"]

    def recall(self, who, query, **options):
        return [result["content"] for result in self.results(who, query, **options)]

    def context(self, who, situation="", **options):
        return self.api.post(self.at(who, "/context"), {"situation": situation, **options}, 200)

    def believe(self, who, statement, about="erik", status=201, pro=(), con=(), **fields):
        given = {
            "subject": about,
            "category": "other",
            "statement": statement,
            "stance": "believes",
        }
        return self.api.post(self.at(who, "/claims"), given | citing(pro, con) | fields, status)

    def claim(self, claim):
        return self.api.get(f"/claims/{claim['id']}")

    def claims(self, who, query=""):
        return self.api.get(self.at(who, "/claims", query))["results"]

    def audits(self, claim):
        return self.api.get(f"/claims/{claim['id']}/audits")["results"]

    def conflicts(self, query=""):
        return self.api.get(f"/worlds/{self.id}/conflicts?{query}")["results"]

    def resolve(self, conflict, choice, status=200, **fields):
        return self.api.post(
            f"/conflicts/{conflict['id']}/resolve", {"choice": choice, **fields}, status
        )

    def propose(self, entry, *proposals):
        return self.api.post(f"/entries/{entry['id']}/proposals", {"proposals": proposals}, 200)[
            "results"
        ]

    def traits(self, who, **traits):
        return self.api.put(self.at(who, "/memory-traits"), traits)

    def states(self, who, *states):
        return self.api.put(self.at(who, "/states"), {"states": states})

    def reactions(self, who, situation, **options):
        given = {"situation": situation, **options}
        return self.api.post(self.at(who, "/reactions"), given, 200)["results"]

    def learn(self, who, name, status=201, **fields):
        return self.api.post(self.at(who, "/skills"), {"name": name, **fields}, status)

    def at_skill(self, who, name, route="", query=""):
        return self.at(who, f"/skills/{quote(name, safe='')}{route}", query)

    def skill(self, who, name, query=""):
        return self.api.get(self.at_skill(who, name, query=query))

    def train(self, who, name, status=200, **given):
        return self.api.put(self.at_skill(who, name, "/train"), given, status)

    def check(self, who, name, status=200, **given):
        return self.api.post(self.at_skill(who, name, "/check"), given, status)

    def condition(self, who, name, trigger, effect):
        given = {"name": name, "trigger": trigger, "effect": effect}
        return self.api.post(self.at(who, "/skill-conditions"), given)

    def secret(self, text, **given):
        return self.api.post(self.of_world("/plot-secrets"), {"text": text, **given})

    def quests(self, who, query=""):
        return self.api.get(self.at(who, "/quests", query))["results"]

    def decide(self, who, quest, decision, status=200, **given):
        return self.api.post(self.at(who, f"/quests/{quest['id']}/{decision}"), given, status)


class Stencil:
    """Tells a tale through the API once, and then copies its rows, which is far quicker.

    Each copy has ids of its own, because the product's caches outlive a test.
    """

    def __init__(self, tell):
        self.tell, self.cut = tell, {}

    def __call__(self, api):
        # These decide which jobs a write leaves behind.
        setup = (settings.EMBEDDER, settings.LLM_REPLIES_ONLY, connection.current() is None)
        if setup in self.cut:
            return self.copy(api, *self.cut[setup])
        models = sorted(apps.get_models(include_auto_created=True), key=awaits_a_number)
        old = {model: list(model._base_manager.values_list("pk", flat=True)) for model in models}
        tale = self.tell(api)
        rows = {model: rows_of(model, without=old[model]) for model in models}
        self.cut[setup] = (copy.copy(tale), {m: r for m, r in rows.items() if r}, timezone.now())
        return tale

    @transaction.atomic
    def copy(self, api, original, rows, told_at):
        now, uuids = timezone.now(), defaultdict(uuid4)
        numbers = {(User, original.api.user.pk): api.user.pk}

        def renewed(field, value):
            if isinstance(value, UUID):
                return uuids[value]
            if isinstance(value, datetime):
                return value + (now - told_at)
            if field.is_relation and value is not None:
                return numbers[field.related_model, value]
            if isinstance(value, str):  # a job's subject holds an id
                return AN_ID.sub(lambda found: str(uuids[UUID(found[0])]), value)
            return copy.deepcopy(value)

        for model, some in rows.items():
            fields = [f for f in model._meta.concrete_fields if f is not model._meta.auto_field]
            made = model._base_manager.bulk_create(
                model(**{f.attname: renewed(f, row[f.attname]) for f in fields}) for row in some
            )
            numbers |= {(model, row["id"]): new.pk for row, new in zip(some, made, strict=True)}
        api.user.tokens.update(last_used_at=now)  # as the requests would have
        tale = copy.copy(original)
        tale.api, tale.id = api, str(uuids[UUID(original.id)])
        return tale


def awaits_a_number(model):
    """Whether it points to a row whose id the database has yet to choose."""
    targets = {field.related_model for field in model._meta.concrete_fields} - {None, User}
    return any(target._meta.auto_field for target in targets)


def rows_of(model, without):
    """In the order in which they were written."""
    is_dated = not model._meta.auto_field and hasattr(model, "created_at")
    rows = model._base_manager.exclude(pk__in=without)
    return list(rows.order_by("created_at" if is_dated else "pk").values())


def citing(pro=(), con=()):
    return {
        "supporting_memory_ids": [memory["id"] for memory in pro],
        "contradicting_memory_ids": [memory["id"] for memory in con],
    }
