"""Every pair of writes to one object, with the second queued behind the first.

The second has read its rows by the time that it reaches the lock. So the first is run at that
very moment, and the result must be the one that sending them in turn gives.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from threading import Barrier

import pytest
from django.db import connection, transaction

from chats import conversations
from chats.page import local_chat
from core import accounts
from tests.api import Api
from tests.conftest import PASSWORD
from tests.tale import Stencil, Tale
from worldream.account.deletion import delete_account
from worldream.operations import invariants
from worlds import access

BEGINS_A_WRITE = re.compile(r"SAVEPOINT|BEGIN|UPDATE|INSERT|DELETE|.* FOR (NO KEY )?UPDATE", re.S)


@Stencil
def furnished(api):
    tale = Tale(api)
    tale.add("faction", "Guild")
    entry = tale.write("The key is in the well.", "mira", "erik")
    tale.believe("mira", "He is sly", pro=entry["memories"][:1])
    tale.learn("mira", "Riding", level=1, blocked_by="fear")
    tale.learn("mira", "Herding", level=1)
    tale.api.post(f"/worlds/{tale.id}/knowledge", {"content": "Salt is dear."})
    tale.fork()
    return tale


def writes(tale):
    """For each object, every write to it, and those that take it away with something else."""
    world, main = f"/worlds/{tale.id}", tale.world.main
    turn, claim = main.turns.get(), f"/claims/{main.claims.get().pk}"
    memory_id, entry = main.atoms.get(event__turn=turn).pk, f"/entries/{turn.pk}"
    atom, memory = f"/memory-atoms/{memory_id}", f"/memories/{memory_id}"
    lore, quest = main.lore.get().atom_id, f"/quests/{tale.quests('mira')[0]['id']}"
    session = f"/relations/mira/sessions?world={tale.id}"
    erase, rewind = ("DELETE", atom), ("POST", f"{world}/rewind", {"to_turn": 0})
    drop_world, drop_mira = ("DELETE", world), ("DELETE", tale.at("mira"))
    write = {"body": "More.", "witnesses": ["mira"]}
    return {
        "atom": [
            ("PATCH", atom, {"summary": "The key is in the barn."}),
            ("PUT", f"{atom}/characters", {"characters": [{"character": "ash"}]}),
            ("DELETE", f"{atom}?with_entry=true"),
            ("PATCH", entry, {"body": "The key is in the attic."}),
            ("DELETE", entry),
            erase,
            rewind,
        ],
        "memory": [
            ("PUT", tale.at("mira", memory), {"add_details": "It rained."}),
            ("DELETE", tale.at("mira", memory)),
            ("POST", tale.at("mira", f"{memory}/restore")),
            ("POST", tale.at("mira", f"{memory}/tell"), {"listeners": ["ash"]}),
            erase,
            drop_mira,
        ],
        "node": [
            ("PATCH", tale.at("mira"), {"title": "Myra"}),
            ("PUT", tale.at("guild", "/members"), {"members": ["mira"]}),
            ("PUT", tale.at("mira", "/situation"), {"situation": "Alone."}),
            ("POST", tale.at("saga", "/entries"), write),
            ("POST", session, {"session_id": "one", "signals": {"trust": 0.9}}),
            ("PUT", f"{world}/members/guest", {"role": "player", "character": "mira"}),
            drop_mira,
        ],
        "world": [
            ("PATCH", world, {"title": "Dale"}),
            ("POST", "/nodes", {"world": tale.id, "kind": "place", "title": "Mill"}),
            ("PUT", f"{world}/calendar", {"kind": "days"}),
            ("POST", f"{world}/clock", {"now": "1204-01-01"}),
            ("PUT", f"{world}/members/guest", {"role": "viewer"}),
            ("DELETE", f"{world}/knowledge/{lore}"),
            drop_world,
        ],
        "simulation": [
            ("POST", f"{world}/simulations", {"slug": "third", "fork_of": "fork"}),
            ("POST", tale.at("saga", "/entries", "simulation=fork"), write),
            (
                "POST",
                "/nodes",
                {"world": tale.id, "kind": "place", "title": "Mill", "simulation": "fork"},
            ),
            ("DELETE", f"{world}/simulations/fork"),
        ],
        "claim": [
            ("PATCH", claim, {"version": 1, "statement": "He is kind"}),
            ("DELETE", claim),
            ("DELETE", f"{atom}?with_beliefs=true"),
            ("DELETE", tale.at("erik")),
        ],
        "skill": [
            ("PATCH", tale.at_skill("mira", "Herding"), {"name": "Driving"}),
            ("PUT", tale.at_skill("mira", "Herding", "/train"), {"progress": 100}),
            ("DELETE", tale.at_skill("mira", "Herding")),
            rewind,
        ],
        "quest": [
            ("POST", tale.at("mira", f"{quest}/accept")),
            ("POST", tale.at("mira", f"{quest}/complete"), {}),
            ("DELETE", tale.at_skill("mira", "Riding")),
        ],
    }


def stored(tale):
    world = f"/worlds/{tale.id}"
    if tale.api.send("GET", world).status_code == 404:
        return None
    return [
        sorted(tale.world.nodes.values_list("title")),
        list(tale.world.memberships.values_list("role")),
        *(
            sorted(rows.values_list(*fields))
            for run in tale.world.simulations.all()
            for rows, fields in [
                (run.turns, ["body", "memory_erased"]),
                (run.remembrances, ["character__slug", "atom__summary", "state", "details"]),
                (run.claims, ["statement", "active"]),
                (run.skills, ["name", "level", "is_removed"]),
                (run.quests, ["status"]),
            ]
        ),
    ]


def outcome(tale, first, second, *, is_raced):
    """The two statuses and what is stored afterwards. Then it is all rolled back."""
    statuses = []

    def overtake(execute, sql, *rest):
        if not statuses and BEGINS_A_WRITE.match(sql):
            statuses.append(None)
            statuses[0] = tale.api.send(*first).status_code
        return execute(sql, *rest)

    with transaction.atomic():
        if is_raced:
            with connection.execute_wrapper(overtake):
                status = tale.api.send(*second).status_code
        else:
            statuses.append(tale.api.send(*first).status_code)
            status = tale.api.send(*second).status_code
        result = (*statuses, status, stored(tale))
        transaction.set_rollback(True)
    return result


@pytest.mark.parametrize(
    "what", ["atom", "memory", "node", "world", "simulation", "claim", "skill", "quest"]
)
def test_a_queued_write_ends_as_if_it_had_been_sent_later(api, what):
    tale = furnished(api)
    accounts.create_user(username="guest")
    for first, second in product(writes(tale)[what], repeat=2):
        in_turn = outcome(tale, first, second, is_raced=False)
        raced = outcome(tale, first, second, is_raced=True)
        assert in_turn[0] < 300, first
        assert raced == in_turn, (first, second)


def at_once(*jobs):
    start = Barrier(len(jobs))

    def run(job):
        try:
            start.wait()
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


@pytest.mark.django_db(transaction=True)
def test_all_writes_to_one_object_at_once_on_real_connections(owner):
    accounts.create_user(username="guest")
    for what in ("atom", "node", "world"):
        tale = furnished(Api(owner))
        sends = [partial(Api(owner).send, *write) for write in writes(tale)[what]]
        statuses = {answer.status_code for answer in at_once(*sends)}
        assert statuses <= {200, 201, 204, 400, 404}
        assert list(invariants.breaches()) == []
        tale.api.send("DELETE", f"/worlds/{tale.id}")


@pytest.mark.django_db(transaction=True)
def test_saving_a_chat_and_closing_its_account_take_their_locks_in_one_order(tale):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one lock.")
    user = tale.api.user
    talk = local_chat.say(
        local_chat.LocalChat(access.visit(user, tale.world), tale.node("mira")), "Hello."
    )
    has_lock = Barrier(2)

    def save():
        with transaction.atomic():
            talk.visit.simulation.lock()
            has_lock.wait()
            while not waiting_for_a_lock():
                continue
            return conversations.save(talk.visit, talk.character, talk.scene)

    def close():
        has_lock.wait()
        delete_account(user=user)

    assert at_once(save, close)[0].is_new
    assert not accounts.find_user("owner")


def waiting_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


@pytest.mark.django_db(transaction=True)
def test_of_two_administrators_who_leave_at_once_one_stays():
    both = [Api(accounts.create_user(username=n, password=PASSWORD, admin=True)) for n in "ab"]
    leave = ("POST", "/account/delete", {"password": PASSWORD})
    answers = at_once(*(partial(api.send, *leave) for api in both))
    assert sorted(answer.status_code for answer in answers) == [204, 409]
