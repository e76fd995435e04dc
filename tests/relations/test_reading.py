import pytest

from core import embedder, jobs
from core.models import Job
from relations.estimates import estimate, read_messages
from tests.model_server import answers, says
from tests.stories.test_appraisals import later

pytestmark = [pytest.mark.one_database, pytest.mark.usefixtures("reader")]

SAID = "I keep bees on the roof. Please be less formal."
HOME = "/relations/assistant"
NOTHING = {"signals": answers(signals=[]), "facts": answers(facts=[])}


def converse(api, model, name="one", text=SAID, **script):
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": "I adore you."}]
    api.post(f"{HOME}/sessions", {"session_id": name, "messages": messages})
    model.script += (NOTHING | script).values()
    jobs.run_queued()
    return api.get(f"{HOME}/sessions/{name}")


def signal(dimension, value, quote="I keep bees"):
    return {"dimension": dimension, "value": value, "quote": quote}


def suggested(api):
    return api.get("/v1/memories/suggestions")["results"]


def bees(**fields):
    return answers(facts=[{"field": "interests", "value": "bees", "quote": "I keep bees"} | fields])


def test_signals_count_with_a_quote_from_the_user_and_never_undo_a_correction(api, model):
    given = [
        signal("trust", 0.8),
        signal("warmth", 1, "I adore you"),
        signal("humor", 1, "haha"),
        signal("depth", 7),
        signal("formality", 0.9),
        signal("resilience", 1),
    ]
    saved = converse(api, model, signals=answers(signals=given))
    estimated = estimate(read_messages([(SAID, True)], embedder.reading_model())).signals
    assert (saved["signals"], saved["scored_by"]) == (estimated | {"trust": 0.8}, "model")
    assert estimated["formality"] == 0
    assert api.get(HOME)["vector"]["trust"] == pytest.approx(0.53)


def test_a_failure_leaves_the_estimate_and_is_tried_three_times(api, model):
    assert converse(api, model, signals=says("Hm."))["scored_by"] == "estimated"
    for hours in range(1, 5):
        later(2 * hours)
    assert (len(model.asked), Job.objects.get().state) == (4, "failed")


def test_a_scoring_by_hand_outranks_an_answer_that_comes_later(api, model):
    converse(api, model, signals=says("Hm."))
    api.put(f"{HOME}/sessions/one", {"signals": {"trust": 0.1}})
    model.script.append(answers(signals=[signal("trust", 0.8)]))
    later()
    assert api.get(f"{HOME}/sessions/one")["signals"] == {"trust": 0.1}


def test_sleep_takes_the_models_lines_within_the_checks(api, model):
    converse(api, model, signals=answers(signals=[signal("trust", 0.9)]))
    api.post(f"{HOME}/sleep", status=200)
    tone = [
        {"text": "Open and easy.", "quote": "I keep bees"},
        {"text": "Grieving.", "quote": "my dog died"},
        {"text": "Fond of Gandalf.", "quote": "I keep bees"},
        {"text": "They confided their divorce."},
    ]
    rambling = [{"text": f"If {'so ' * n}then so.", "quote": "bees"} for n in range(60, 70)]
    model.script.append(answers(base_tone=tone, patterns=rambling, anchors=[]))
    jobs.run_queued()
    layers = api.get(HOME)["layers"]
    assert layers["base_tone"] == "Open and easy. “I keep bees”"
    assert "less formal" in layers["patterns"].splitlines()[0]
    assert 1 < len(layers["patterns"].splitlines()) < 6
    api.put("/v1/memories/user", {"avoid_topics": ["easy"]})
    assert "Open and easy" not in api.get(f"{HOME}/context")["text"]
    api.delete(f"{HOME}/sessions/one")
    assert "Open" not in str(api.get(f"{HOME}/layers"))


def test_a_suggestion_enters_the_profile_only_when_accepted(api, stranger, model, pages):
    converse(api, model, facts=bees())
    [waiting] = suggested(api)
    assert (waiting["made_by"], api.get("/v1/memories")["user"]) == ("tiny", None)
    assert "I keep bees" in pages.get("/profiles/").text
    stranger.api.post(f"/v1/memories/suggestions/{waiting['id']}/accept", status=404)
    api.post(f"/v1/memories/suggestions/{waiting['id']}/accept", status=204)
    assert (api.get("/v1/memories/user")["interests"], suggested(api)) == (["bees"], [])


def test_a_rejected_suggestion_is_not_made_again(api, model, pages):
    converse(api, model, facts=bees())
    pages.post(f"/profiles/suggestions/{suggested(api)[0]['id']}/")
    converse(api, model, "two", facts=bees())
    assert (suggested(api), api.get("/v1/memories")["user"]) == ([], None)


@pytest.mark.parametrize(
    "invented", [{"quote": "I adore you"}, {"value": "wasps"}, {"field": "is_superuser"}], ids=str
)
def test_a_suggestion_needs_the_users_own_words(api, model, invented):
    converse(api, model, facts=bees(**invented))
    assert suggested(api) == []


def test_a_suggestion_goes_with_its_conversation(api, model):
    converse(api, model, facts=bees())
    api.delete(f"{HOME}/sessions/one")
    assert suggested(api) == []


def test_a_denial_is_not_suggested_as_a_fact(api, model):
    pilot = bees(field="occupation", value="pilot", quote="a pilot")
    converse(api, model, text="I am not a pilot.", facts=pilot)
    assert suggested(api) == []


def test_the_model_condenses_only_what_has_been_slept_on(api, model):
    converse(api, model)
    api.post(f"{HOME}/sleep", status=200)
    said = [{"role": "user", "content": "haha, my xyzzy"}]
    api.post(f"{HOME}/sessions", {"session_id": "two", "messages": said})
    jobs.run(Job.objects.get(task__endswith="word_layers").pk)
    assert "less formal" in str(model.asked[-1])
    assert "xyzzy" not in str(model.asked[-1])
