import pytest

from profiles import schema
from profiles.forms import TABS
from tests.worldream.test_pages import hidden_fields

pytestmark = pytest.mark.one_database

USER = {
    "occupation": "Cartographer",
    "timezone": "Asia/Shanghai",
    "language": "zh-CN",
    "people": ["Lin"],
    "places": ["The library"],
    "projects": ["An atlas"],
    "preferences": {
        "time_preference": "Early",
        "communication_style": "Brief",
        "location_preference": "Remote",
        "work_lifestyle": "Up at five",
    },
    "interests": ["Tides"],
    "avoid_topics": ["Politics"],
    "custom_rules": ["No emoji, ever"],
    "recurring_contexts": ["Choir on Tuesdays"],
}
WORK = {
    "expertise": ["Surveying"],
    "preferred_tools": ["QGIS"],
    "current_projects": [
        {"name": "Delta", "description": "A map", "status": "on ice", "key_milestones": ["Draft"]}
    ],
    "work_habits": {
        "available_hours": {"monday": "09:00-18:00", "friday": "22:00-06:00"},
        "deep_work_blocks": ["Mornings"],
        "meeting_preference": "Short",
        "notification_channel": "Mail",
    },
    "team_members": ["Oda"],
    "team_context": "Three of us",
}


@pytest.fixture
def filled(api):
    assert (api.put("/v1/memories/user", USER), api.put("/v1/memories/work", WORK)) == (USER, WORK)


def test_put_replaces_in_full_and_delete_is_idempotent(api, filled, stranger):
    assert api.get("/v1/memories") == {"user": USER, "work": WORK}
    assert stranger.api.get("/v1/memories") == {"user": None, "work": None}
    replaced = api.put("/v1/memories/user", {"occupation": "Baker"})
    assert replaced.keys() == USER.keys()
    assert (replaced["people"], set(replaced["preferences"].values())) == ([], {None})
    for _ in range(2):
        api.delete("/v1/memories/work")
    assert api.get("/v1/memories") == {"user": replaced, "work": None}


def test_each_task_gets_exactly_its_fields(api, filled):
    flat = USER | USER["preferences"] | WORK | WORK["work_habits"]
    for task, router, worker in [
        ("SCHEDULING", "timezone available_hours", "current_projects team_members"),
        ("PLANNING", "preferences work_lifestyle", "expertise work_habits"),
        (
            "COMMUNICATION_DRAFTING",
            "communication_style avoid_topics",
            "team_context preferred_tools",
        ),
        ("RECOMMENDATION", "interests people", "expertise current_projects"),
    ]:
        blocks = {
            "router": router,
            "worker": worker,
            "always": "language custom_rules avoid_topics",
        }
        expected = {
            block: {name: flat[name] for name in names.split()} for block, names in blocks.items()
        }
        assert api.get(f"/v1/memories/context?task_type={task}") == expected
    assert list(api.get("/v1/memories/context?task_type=DANCING", 400)["fields"]) == ["task_type"]


def test_without_profiles_a_task_gets_defaults(api):
    router = api.get("/v1/memories/context?task_type=scheduling")["router"]
    assert router == {"timezone": None, "available_hours": {}}


@pytest.mark.parametrize(
    ("kind", "body", "field"),
    [
        ("user", {"timezone": "Mars/Olympus"}, "timezone"),
        ("user", {"timezone": "../../etc/passwd"}, "timezone"),
        ("user", {"hobby": "Tides"}, "hobby"),
        ("user", {"preferences": {"mood": "x"}}, "preferences.mood"),
        ("user", {"people": "Lin"}, "people"),
        ("user", {"people": [7]}, "people.0"),
        ("user", None, "request"),
        ("work", {"current_projects": [{"status": "x"}]}, "current_projects.0.name"),
        (
            "work",
            {"work_habits": {"available_hours": {"Funday": "9-5"}}},
            "work_habits.available_hours.Funday",
        ),
        (
            "work",
            {"work_habits": {"available_hours": {"mon": "9-25"}}},
            "work_habits.available_hours.mon",
        ),
    ],
)
@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_bad_input_names_its_field_and_changes_nothing(api, filled, method, kind, body, field):
    assert list(api.expect(400, method, f"/v1/memories/{kind}", body)["fields"]) == [field]
    assert api.get("/v1/memories") == {"user": USER, "work": WORK}


def test_a_patch_merges_sections_and_days(api, filled):
    patch = {
        "occupation": None,
        "preferences": {"time_preference": "Late"},
        "timezone": "europe/berlin",
    }
    assert api.patch("/v1/memories/user", patch) == USER | {
        "occupation": None,
        "timezone": "Europe/Berlin",
        "preferences": USER["preferences"] | {"time_preference": "Late"},
    }
    days = {"Tue-Wed": "9am-6pm", "Wednesday": "1-5pm", "Fri": None}
    habits = api.patch("/v1/memories/work", {"work_habits": {"available_hours": days}})[
        "work_habits"
    ]
    week = {"monday": "09:00-18:00", "tuesday": "09:00-18:00", "wednesday": "13:00-17:00"}
    assert habits == WORK["work_habits"] | {"available_hours": week}


@pytest.mark.parametrize("read", ["/v1/memories", "/v1/memories/user"])
@pytest.mark.parametrize("method", ["PUT", "PATCH", "DELETE"])
def test_a_stale_tag_writes_nothing(api, filled, read, method):
    def write(tag):
        return api.send(method, "/v1/memories/user", {"people": []}, if_match=tag).status_code

    tag = api.send("GET", read)["ETag"]
    assert api.send("GET", read, if_none_match=tag).status_code == 304
    theirs = api.patch("/v1/memories/user", {"occupation": "Baker"})
    assert (write(tag), api.get("/v1/memories/user")) == (412, theirs)
    assert write(api.send("GET", read)["ETag"]) == (204 if method == "DELETE" else 200)


def test_two_first_writers_do_not_overwrite_each_other(api):
    tries = (api.send("PUT", "/v1/memories/work", WORK, if_none_match="*") for _ in range(2))
    assert [answer.status_code for answer in tries] == [200, 412]


@pytest.mark.parametrize("kind", schema.SCHEMAS)
def test_every_field_is_on_one_tab(kind):
    on_tabs = [name for names in TABS[kind].values() for name in names]
    assert sorted(on_tabs) == sorted(name for _section, name, _field in schema.leaves(kind))


def test_the_form_keeps_what_a_phone_changed_and_asks_before_replacing_it(api, pages):
    api.put("/v1/memories/user", {"occupation": "Baker", "people": ["Lin"]})
    typed = hidden_fields(pages.get("/profiles/user/")) | {"occupation": "Miller", "people": "Lin"}
    api.patch("/v1/memories/user", {"occupation": "Brewer", "people": ["Oda"]})
    asked = pages.post("/profiles/user/", typed)
    assert all(part in asked.text for part in ("Changed elsewhere to “Brewer", 'value="Miller"'))
    assert api.get("/v1/memories/user")["occupation"] == "Brewer"
    pages.post("/profiles/user/", typed | hidden_fields(asked))
    saved = api.get("/v1/memories/user")
    assert (saved["occupation"], saved["people"]) == ("Miller", ["Oda"])


def test_the_form_shows_the_schemas_refusal_and_keeps_what_was_typed(api, pages):
    typed = hidden_fields(pages.get("/profiles/work/")) | {"available_hours-monday": "dawn-ish"}
    page = pages.post("/profiles/work/", typed)
    assert all(part in page.text for part in ("Monday: Write it like", 'value="dawn-ish"'))
    assert api.get("/v1/memories")["work"] is None
