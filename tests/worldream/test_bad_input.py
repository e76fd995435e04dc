from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction

from core import limits
from tests.api import operation, schema
from tests.database import everything
from tests.worldream.routes import API, OWN_API, OWN_PAGES, PAGES, filled, furnish

GROUPS = 6
NONSENSE = [
    None,
    "",
    "\0",
    "\ud800",
    "x" * 200_001,
    -1,
    10**30,
    1.5,
    True,
    [],
    [[]],
    [None],
    {"a": 1},
]


@pytest.mark.parametrize(
    ("node", "route", "body", "field"),
    [
        ("mira", "/memories", {}, "content"),
        ("mira", "/memories", {"content": "x" * (limits.TEXT + 1)}, "content"),
        ("mira", "/memories", {"content": "x", "importance": 11}, "importance"),
        ("mira", "/memories", {"content": "x", "importance": 2.5}, "importance"),
        ("mira", "/memories", {"content": "x", "emotional_weight": 0}, "emotional_weight"),
        ("mira", "/memories", {"content": "x", "tier": "forever"}, "tier"),
        ("mira", "/memories", {"content": "x", "location": "@erik"}, "location"),
        ("mira", "/memories", {"content": "x", "tags": "fire"}, "tags"),
        ("mira", "/memories", {"content": "x", "timestamp": "1203-02-30"}, "timestamp"),
        ("mira", "/memories/process", {"current_date": "soon"}, "current_date"),
        ("mira", "/recall", {"query": " "}, "query"),
        ("mira", "/context", {"situation": "x", "max_tokens": 0}, "max_tokens"),
        ("saga", "/entries", {"body": "x", "witness": ["mira"]}, "witness"),
        ("saga", "/entries", {"body": "x", "speaker": "saga"}, "speaker"),
        ("saga", "/entries", [{"body": "x"}, {"body": ""}], "1.body"),
        ("saga", "/entries", [{"body": "x"}] * 1001, "request"),
    ],
)
def test_the_field_is_named_and_nothing_changes(tale, node, route, body, field):
    before = everything()
    refusal = tale.api.post(tale.at(node, route), body, 400)
    assert (refusal["code"], list(refusal["fields"])) == ("invalid", [field])
    assert refusal["detail"].startswith(field)
    assert everything() == before


@pytest.mark.parametrize("body", [b"{", b"\xff\xfe", b"[" * 100_000, b"NaN", b"1" * 5000])
def test_unreadable_json(tale, body):
    assert tale.api.post(tale.at("saga", "/entries"), body, 400)["code"] == "parse_error"


def test_an_oversized_request_says_how_much_is_allowed(tale):
    refusal = tale.api.post(tale.at("saga", "/entries"), b" " * (limits.REQUEST_BYTES + 1), 413)
    assert "32 MB" in refusal["detail"]


@pytest.mark.parametrize("path", ["/worlds/", "/nodes/mira/memories/7", "/nothing"])
def test_an_unknown_route_is_json_and_never_a_redirect(api, path):
    assert api.get(path, 404)["code"] == "not_found"


def fields_of(described):
    shape = described["requestBody"]["content"]["application/json"]["schema"]
    while "properties" not in shape:
        name = shape.get("$ref") or shape["oneOf"][0]["$ref"]
        shape = schema()["components"]["schemas"][name.rpartition("/")[2]]
    return shape["properties"], shape.get("required", [])


def each_in_turn(routes, group, tale):
    """Furnishing a tale takes longer than trying a route, so a group of routes shares one."""
    values = furnish(tale)
    for route in routes[group::GROUPS]:
        with transaction.atomic():
            print(route)  # shown if it fails
            yield filled(route, values, tale)
            transaction.set_rollback(True)


@pytest.mark.parametrize("group", range(GROUPS))
@pytest.mark.one_database
def test_no_value_in_any_field_is_a_server_error(tale, model, group):
    routes = ["api/worlds", "api/nodes", "api/tokens", *(r for r, _ in API + OWN_API)]
    with closing(each_in_turn(routes, group, tale)) as addresses:
        for address in addresses:
            try_fields(tale, address)


def try_fields(tale, address):
    plausible = {"world": "vale", "kind": "place", "now": "1203-06-01", "role": "viewer"}
    for method in ("GET", "POST", "PUT", "PATCH"):
        described = operation(method, address.partition("?")[0]) or {}
        path = address.removeprefix("/api")
        for parameter in (p["name"] for p in described.get("parameters", []) if p["in"] == "query"):
            for value in ("%00", "-1", "9" * 30, "%ff", "x"):
                assert tale.api.send(method, f"{path}&{parameter}={value}").status_code < 500
        if "requestBody" in described:
            names, required = fields_of(described)
            valid = {name: plausible.get(name, "x") for name in required}
            for body in [*NONSENSE, *(valid | {n: v} for n in names for v in NONSENSE)]:
                assert tale.api.send(method, path, body).status_code < 500


@pytest.mark.parametrize("group", range(GROUPS))
@pytest.mark.one_database
def test_no_value_in_any_form_is_a_server_error(tale, pages, group):
    routes = [route for route, _ in PAGES + OWN_PAGES if "delete" not in route]
    with closing(each_in_turn(routes, group, tale)) as addresses:
        for address in addresses:
            try_form(pages, address)


def try_form(pages, address):
    page = pages.get(address)
    form = page.context and page.context.get("form")
    names = [
        *(form.fields if form else []),
        "page",
        "turn",
        "q",
        "to",
        "add",
        "first",
        "next",
        "title",
        *("time", "with", "character", "progress", "months-name", "months-value"),
    ]
    for value in ("", "\0", "-1", "9" * 5000, "²", "//evil.example", "<b>"):
        for send in (pages.get, pages.post):
            response = send(address, dict.fromkeys(names, value))
            assert response.status_code < 500
            assert "evil" not in response.headers.get("Location", "").partition("/w/")[0]


def test_a_database_that_is_away_is_a_503(api):
    def refuse(*args):
        raise OperationalError

    api.client.raise_request_exception = False
    with connection.execute_wrapper(refuse):
        answer = api.client.get("/api/worlds")
    assert (answer.status_code, answer["Retry-After"]) == (503, "30")
