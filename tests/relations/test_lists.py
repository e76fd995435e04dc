from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.relations.test_companions import AT, save


def befriend(api, at, conversations):
    for name in range(conversations):
        save(api, name, at=at, signals={"warmth": 1})
        api.patch(f"{at}/layers", {"anchors": f"Talk {name} at {at}."})


def queries(fetch):
    fetch()  # fills the caches
    with CaptureQueriesContext(connection) as captured:
        fetch()
    return len(captured)


def test_more_relationships_take_no_more_queries(tale, pages):
    api, others = tale.api, ["/relations/mira", "/relations/erik"]
    lists = [lambda: api.get("/relations"), lambda: pages.get("/companions/")]
    befriend(api, AT, 1)
    few = list(map(queries, lists))
    for conversations, at in enumerate(others, start=2):
        befriend(api, at, conversations)
    assert list(map(queries, lists)) == few
    listed = api.get("/relations")["results"]
    assert [row["session_count"] for row in listed] == [1, 2, 3]
    assert listed == [api.get(at) for at in [AT, *others]]
