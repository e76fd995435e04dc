"""No query is too long for the database, however many values or conditions it has."""

import sqlite3
from uuid import uuid4

import pytest
from django.db import connection
from django.db.models import F, Q, prefetch_related_objects
from django.test.utils import CaptureQueriesContext

from core.models import Notification, User
from worlds.models import Node

MANY = 33_000  # Stock SQLite binds at most 32,766 variables.
sqlite_only = pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about SQLite.")


def note(user, text):
    return Notification.objects.create(user=user, text=text, subject=uuid4())


@sqlite_only
def test_the_suite_runs_with_the_limits_of_stock_sqlite(db):
    limits = (sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, sqlite3.SQLITE_LIMIT_EXPR_DEPTH)
    assert [connection.connection.getlimit(limit) for limit in limits] == [32_766, 1_000]


def test_a_long_list_of_ids_selects_updates_and_deletes_the_right_rows(owner):
    kept, chosen = note(owner, "a"), note(owner, "b")
    ids = [None, chosen.pk, *range(-MANY, 0)]
    assert list(Notification.objects.exclude(pk__in=ids)) == [kept]
    assert Notification.objects.filter(pk__in=ids).update(text="c") == 1
    Notification.objects.filter(pk__in=ids).delete()
    assert list(Notification.objects.values_list("text", flat=True)) == ["a"]


@pytest.mark.parametrize("text", ["007", 'a "b" \\ %s', "灰狐 🦊"])
def test_a_long_list_of_texts_matches_exactly(owner, text):
    for each in (text, "7"):
        note(owner, each)
    found = Notification.objects.filter(text__in=[text, *(f"other {n}" for n in range(200))])
    assert [row.text for row in found] == [text]


def test_a_long_list_may_hold_an_expression(owner):
    assert list(User.objects.filter(pk__in=[F("pk"), *range(-200, 0)])) == [owner]


def test_a_foreign_key_is_prefetched_for_any_number_of_rows(tale):
    nodes = [Node(world_id=tale.world.pk), *(Node(world_id=uuid4()) for _ in range(1_100))]
    prefetch_related_objects(nodes, "world")
    with CaptureQueriesContext(connection) as queries:
        assert nodes[0].world.slug == "vale"
    assert len(queries) == 0


def test_a_long_chain_of_conditions_keeps_its_meaning(owner):
    other = User.objects.create(username="other")
    choices = [Q(pk=pk) for pk in [*range(-1_100, 0), owner.pk]]
    either = Q(*choices, _connector=Q.OR)
    assert list(User.objects.filter(either)) == [owner]
    assert list(User.objects.filter(~either)) == [other]
    assert list(User.objects.filter(*(~choice for choice in choices))) == [other]


@sqlite_only
def test_a_long_list_is_looked_up_in_the_index(db):
    plan = Node.objects.filter(pk__in=[uuid4() for _ in range(200)]).explain()
    assert "(id=?)" in plan
