"""The route for a chat that its client names."""

import json
import random
from io import StringIO

import pytest
from django.core.management import call_command

from tests.api import Api
from tests.database import everything

SECRET = "The key is under the zorblax."
GROUP = ("Mira", "Erik", "Ash")


def sent(line):
    """`>` begins the user's line, `!` narration, and a name with a colon anyone else's."""
    if isinstance(line, dict):
        return line
    if line[0] in ">!":
        return {"role": "user" if line[0] == ">" else "narrator", "text": line[1:]}
    name, text = line.split(": ", 1)
    return {"role": "character", "name": name, "text": text}


def texts(lines):
    return [sent(line)["text"] for line in lines]


class Named:
    def __init__(self, tale):
        self.tale, self.members = tale, [{"name": name} for name in GROUP]

    def send(self, *lines, status=200, **fields):
        body = {"chat": "one", "user": "Robin", "members": self.members, **fields}
        path = f"/worlds/{self.tale.id}/transcripts"
        return self.tale.api.post(path, body | {"messages": list(map(sent, lines))}, status)

    def shown(self, speaker, *lines, **fields):
        """Returns all that a client would put into this speaker's prompt."""
        answer = self.send(*lines, speaker=speaker, **fields)
        instead = {each["position"]: each["instead"] for each in answer["unheard"]}
        kept = (instead.get(n, text) for n, text in enumerate(texts(lines)))
        return "\n".join([*kept, answer["mind"]["prompt"]])

    def turns(self, simulation="main"):
        return self.tale.world.simulations.get(slug=simulation).turns.filter(set_aside_at=None)

    def kept(self, simulation="main"):
        return [turn.body for turn in self.turns(simulation)]


@pytest.fixture
def named(tale):
    return Named(tale)


OPENING = ["Mira: Welcome.", "Erik: Hello.", "Ash: Evening.", ">Good evening, all."]


def talk(length):
    return [f"{'Mira: ' if n % 2 else '>'}Line number {n} of the evening." for n in range(length)]


def test_it_makes_the_characters_and_a_new_chat_remembers_the_old(named, tale):
    named.members = [{"name": "Oda Vane", "description": "A smith.", "title": "Smithy"}]
    answer = named.send("Oda Vane: Hello.", ">My dog is called Zorblax.", title="First")
    assert answer["characters"] == [
        {"name": "Robin", "slug": "robin"},
        {"name": "Oda Vane", "slug": "oda-vane"},
    ]
    assert answer["messages"][1]["witnesses"] == ["@oda-vane", "@robin"]
    oda = tale.node("oda-vane")
    assert (oda.description, oda.aliases, named.turns()[0].scene.name) == (
        "A smith.",
        ["Oda Vane"],
        "First",
    )
    assert "Robin: My dog is called Zorblax." in named.shown(
        "Oda Vane", ">My dog's name?", chat="two"
    )


@pytest.mark.parametrize(
    "scene",
    [
        [f">*I whisper to Mira.* {SECRET}", "Mira: *She nods.*"],
        ["!Erik walks out.", f"Ash: {SECRET}", "!Erik comes back in."],
        [f"Mira: Good evening. *{SECRET[:-1]}, she thinks to herself.*"],
        [sent(f">{SECRET}") | {"heard_by": {"Erik": False}}],
    ],
)
@pytest.mark.parametrize("is_gradual", [False, True])
def test_a_speaker_is_shown_only_what_they_witnessed(named, scene, is_gradual):
    lines = [*OPENING, *scene, ">Erik, where is the key?"]
    for end in range(len(OPENING), len(lines) if is_gradual else 0):
        named.send(*lines[:end])
    assert [("zorblax" in named.shown(who, *lines, window=0)) for who in ("Erik", "Mira")] == [
        False,
        True,
    ]
    assert named.send(*lines)["unheard"] != []


def test_the_same_request_again_changes_nothing_and_changes_alone_do_as_well(named):
    first = named.send(*OPENING)
    more = {"after": first["messages"][-1]["id"], "speaker": "Erik"}
    whisper = f">Hello, Erik. *I whisper to Mira.* {SECRET}"
    answer, before = named.send(whisper, **more), everything()
    assert named.send(whisper, **more) == named.send(*OPENING, whisper, speaker="Erik") == answer
    assert everything() == before
    later = named.send("Mira: Oh.", after=answer["messages"][-1]["id"], speaker="Erik")
    assert later["unheard"][0] == answer["unheard"][0]
    assert ("Hello, Erik." in str(answer["unheard"]), answer["messages"][-1]["partly"]) == (
        True,
        ["@ash", "@erik"],
    )


def test_an_id_from_before_an_edit_is_refused(named):
    stale = named.send(*talk(5))["messages"][-1]["id"]
    named.send(">Quite another line.", *talk(5)[1:])
    assert named.send("Mira: So.", after=stale, status=409)["code"] == "unknown_message"
    assert (
        named.send("Mira: So.", after=stale, chat="other", status=409)["code"] == "unknown_message"
    )


def test_a_swipe_comes_back_with_its_entry_and_an_edit_keeps_its_own(named):
    lines = talk(4)
    named.send(*lines)
    ids = [turn.pk for turn in named.turns()]
    named.send(*lines[:3], "Mira: The innkeeper dies.")
    assert "dies" not in named.shown("Mira", *lines[:3], window=0)
    named.send(lines[0], "Mira: Other words.", *lines[2:])
    assert [turn.pk for turn in named.turns()] == ids
    assert named.kept()[1] == "Other words."


def test_the_same_words_by_another_speaker_are_another_line(named):
    named.send(*OPENING, "Mira: Yes.")
    named.send(*OPENING, "Erik: Yes.")
    assert named.turns().last().speaker.slug == "erik"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.one_database
def test_any_run_of_changes_leaves_what_the_client_shows(named, seed):
    dice, lines, ids, before = random.Random(seed), talk(6), [], []
    for step in range(30):
        fresh = dice.choice([">", "Mira: ", "Erik: ", "!"]) + dice.choice([f"Line {step}.", "Yes."])
        place, action = dice.randrange(len(lines)), dice.choice("aaaseedim")
        match action:
            case "a":
                lines.append(fresh)
            case "s":
                lines[-1] = fresh
            case "e":
                lines[place] += f" And {step}."
            case "d" if len(lines) > 2:
                del lines[place]
            case "i":
                lines.insert(place, fresh)
            case "m":
                lines.append(lines.pop(place))
        same = next(
            (n for n, (a, b) in enumerate(zip(lines, before, strict=False)) if a != b), None
        )
        same = min(len(lines), len(before)) if same is None else same
        answer = named.send(*lines[same:], **({"after": ids[same - 1]} if same else {}))
        ids, before = [each["id"] for each in answer["messages"]], list(lines)
        assert (named.kept(), len(ids)) == (texts(lines), len(lines)), action


def test_a_click_on_a_witness_holds_through_an_edit_and_yields_to_a_later_correction(named, tale):
    def lines(text, **heard_by):
        return [*OPENING, sent(f">{text}") | {"heard_by": heard_by}, "Mira: I see.", ">Well?"]

    assert "zorblax" in named.shown("Erik", *lines(SECRET))
    assert "zorblax" not in named.shown("Erik", *lines(SECRET, Erik=False))
    edited = lines(f"{SECRET} Truly.", Erik=False)
    assert "zorblax" not in named.shown("Erik", *edited) + str(tale.held("erik"))
    tale.api.patch(
        f"/entries/{named.turns().get(body__contains='zorblax').pk}", {"witnesses": ["erik"]}
    )
    assert "zorblax" in named.shown("Erik", *edited)
    assert "Nothing in this world" in named.send(*lines(SECRET, Eric=False), status=400)["detail"]


@pytest.mark.parametrize("how", ["away", "removed"])
@pytest.mark.parametrize("is_new", [False, True])
def test_a_member_who_is_away_hears_nothing_until_they_are_back(named, how, is_new):
    everyone, lines = named.members, [*OPENING[:3], f">{SECRET}"]
    if not is_new:
        named.send(*lines[:3])
    named.members = [everyone[0], everyone[2], *[{"name": "Erik", "away": True}] * (how == "away")]
    named.send(*lines)
    named.members = everyone
    shown = named.shown("Erik", *lines, "Mira: I see.", ">Welcome back.")
    assert ("zorblax" in shown, "Welcome back." in shown) == (False, True)


def test_a_member_who_shows_up_late_in_an_older_chat_has_not_heard_its_past(named):
    lines = [*talk(12), f">{SECRET}", "Erik: What are we talking about?", ">Nothing much."]
    shown = named.shown("Erik", *lines)
    assert ("zorblax" in shown, "Nothing much." in shown) == (False, True)
    assert "zorblax" not in named.shown("Ash", *lines)


def test_the_partner_of_an_older_solo_chat_heard_all_that_followed_a_parting(named):
    named.members = [{"name": "Mira"}]
    lines = [
        ">Good night.",
        "Mira: *She leaves.*",
        ">Good morning!",
        "Mira: Morning.",
        f">{SECRET}",
        "Mira: Oh.",
        ">Bye.",
    ]
    assert named.send(*lines, speaker="Mira")["unheard"] == []


@pytest.mark.one_database
def test_a_long_chat_is_taken_in_by_steps_or_at_once(named):
    lines = talk(230)
    first = named.send(*lines, limit=40, speaker="Mira")
    assert (len(first["messages"]), first["pending"], first["mind"]) == (40, 190, None)
    assert named.send(*lines[40:], after=first["messages"][-1]["id"])["pending"] == 0
    assert named.kept() == texts(lines)


def test_a_branch_is_a_fork_and_both_go_on(named, tale):
    trunk = [*talk(4), f">{SECRET}", "Mira: I see."]
    named.send(*trunk)
    branch, fields = (
        [*talk(4), ">I own a quokka."],
        {"chat": "two", "branch_of": "one", "title": "Branch #1"},
    )
    assert named.send(*branch, **fields)["simulation"] == "branch-1"
    assert "zorblax" not in named.shown("Mira", *branch, ">The key?", window=0, **fields)
    assert "quokka" not in named.shown("Mira", *trunk, ">What do I own?", window=0)
    assert (named.kept()[:-1], named.kept("branch-1")[:-1]) == (texts(trunk), texts(branch))
    assert tale.world.simulations.count() == 2


@pytest.mark.parametrize("query", ["", "?with_entry=true"])
def test_what_the_author_erased_is_neither_shown_nor_stored_again(named, tale, query):
    named.members, lines = [{"name": "Mira"}], [*talk(2), f">{SECRET}", *talk(6)[3:]]
    named.send(*lines)
    atom = tale.world.main.atoms.get(summary__contains="zorblax")
    tale.api.delete(f"/memory-atoms/{atom.pk}{query}")
    for chat, shown in (("one", lines), ("one", [">Inserted.", *lines]), ("copy", lines)):
        assert "zorblax" not in named.shown("Mira", *shown, chat=chat, window=0)
    assert "zorblax" not in str(tale.held("mira"))


def test_it_goes_on_with_a_chat_that_the_gateway_began(named, chat):
    named.members, lines = [{"name": "Mira"}], talk(7)
    chat.send(*(line.removeprefix("Mira: ") for line in lines[:5]))
    named.send(*lines)
    assert named.kept() == texts(lines)


def test_the_gateway_passes_on_a_prompt_that_has_its_memories(named, chat):
    prompt = named.send(*OPENING, speaker="Mira", window=0)["mind"]["prompt"]
    chat.send(f"!{prompt}", ">Another line.")
    assert (len(chat.model.asked[-1]["messages"]), named.kept()) == (2, texts(OPENING))


def import_log(lines, folder):
    rows = (
        {"name": m.get("name", "Robin"), "is_user": m["role"] == "user", "mes": m["text"]}
        for m in map(sent, lines)
    )
    (file := folder / "chat.jsonl").write_text("\n".join(map(json.dumps, rows)))
    call_command("import_file", str(file), "--user", "owner", "--world", "vale", stdout=StringIO())


@pytest.mark.parametrize("order", ["import first", "chat first"])
def test_importing_and_playing_on_store_each_line_once(named, tale, order, tmp_path):
    named.members, lines = [{"name": "Mira"}], talk(12)

    steps = [lambda some: import_log(some, tmp_path), lambda some: named.send(*some)]
    steps = steps if order == "import first" else steps[::-1]
    for end, step in zip((5, 7, 9, 12), steps * 2, strict=True):
        step(lines[:end])
        assert named.kept() == texts(lines[:end])
    assert len({turn.scene_id for turn in named.turns()}) == 1


def test_two_users_chats_of_one_name_stay_apart(named, member, tale):
    named.send(*talk(3))
    body = {"chat": "one", "members": [{"name": "Mira"}], "messages": [sent(">I like soup.")]}
    path = f"/worlds/{tale.id}/transcripts"
    assert len(member("editor").post(path, body, 200)["messages"]) == 1
    assert named.kept() == [*texts(talk(3)), "I like soup."]
    member("viewer").post(path, body, 403)
    Api(tale.api.user, read_only=True).post(path, body, 403)


@pytest.mark.parametrize(
    ("fields", "lines", "field"),
    [
        ({"user": "Mira"}, [], "user"),
        ({"members": []}, [], "members"),
        ({}, [{"role": "character", "text": "Hello."}], "messages"),
    ],
)
def test_a_request_that_makes_no_sense_names_its_field(named, fields, lines, field):
    assert list(named.send(*lines, status=400, **fields)["fields"]) == [field]
    assert named.kept() == []


def test_a_new_world_takes_the_chats_language(api):
    api.post("/worlds", {"slug": "neu", "title": "Neu"})
    said = [sent(">Guten Abend! Hast du noch ein Zimmer für die Nacht frei?")]
    body = {"chat": "a", "members": [{"name": "Mira"}], "messages": said, "detect_language": True}
    api.post("/worlds/neu/transcripts", body, 200)
    assert api.get("/worlds/neu")["language"] == "de"


@pytest.mark.parametrize("change", ["reworded", "moved"])
def test_a_line_that_is_stored_anew_does_not_reach_who_was_away_for_it(named, change):
    everyone, lines = named.members, [*OPENING, f">{SECRET}"]
    named.send(*OPENING)
    named.members = [everyone[0], {"name": "Erik", "away": True}, everyone[2]]
    named.send(*lines)
    named.members = everyone
    changed = (
        [*OPENING, f">{SECRET} Truly."]
        if change == "reworded"
        else [lines[1], lines[0], *lines[2:]]
    )
    assert ["zorblax" in named.shown(who, *changed) for who in ("Erik", "Mira")] == [False, True]


def test_taking_back_an_exit_keeps_a_member_who_has_come_back_since(named):
    everyone, lines = named.members, [*OPENING, ">A word."]
    named.send(*OPENING)
    named.members = [everyone[0], {"name": "Erik", "away": True}, everyone[2]]
    named.send(*lines)
    named.members = everyone
    named.send(*lines, "!Ash walks out.")
    assert "zorblax" in named.shown("Erik", *lines, f">{SECRET}")


@pytest.mark.parametrize("names", [("The Guard", "Guard"), ("Guard", "guard"), ("🐱", "🐶")])
def test_members_with_alike_names_stay_two(named, names):
    named.members = [{"name": name} for name in names]
    line = sent(f">{SECRET}") | {"heard_by": dict(zip(names, (True, False), strict=True))}
    assert ["zorblax" in named.shown(name, line) for name in names] == [True, False]
    assert named.tale.world.nodes.filter(title__in=names).count() == 2


def test_someone_who_is_no_member_now_changes_nothing_for_those_who_are(named):
    named.send(*OPENING)
    named.members = named.members[:2]
    assert named.send(*OPENING, ">Only the three of us now.")["unheard"] == []
    named.members, lines = named.members[:1], ["Guard: Halt!", ">(OOC: make it rain.) Who goes?"]
    assert named.send(*lines, chat="solo", speaker="Mira")["unheard"] == []


def test_a_log_that_parts_from_the_chat_is_not_stored_again_by_its_client(named, tmp_path):
    named.members, parted = [{"name": "Mira"}], [*talk(7), "Mira: Another swipe.", ">And on."]
    named.send(*talk(8))
    import_log(parted, tmp_path)
    named.send(*parted)
    assert named.kept() == texts(parted)


@pytest.mark.parametrize(
    ("line", "knowers"),
    [
        ('>*I whisper to Oda.* "It is a zorblax."', ["Lady Oda Vane"]),
        ('>*I whisper to Finn.* "It is a zorblax."', ["Finn | Ferryman"]),
        ('>*I whisper to the baker.* "It is a zorblax."', []),
        ('>*I whisper to Odalie.* "It is a zorblax."', []),
        ('>"Psst, Erik. It is a zorblax."', ["Erik"]),
        ("Erik: *I should have sold the zorblax.* Erik pours the wine and sits down.", ["Erik"]),
        (
            "Erik: *I put the zorblax on the table.* Have a look.",
            ["Lady Oda Vane", "Finn | Ferryman", "Erik"],
        ),
    ],
)
def test_whispers_and_thoughts_as_role_players_write_them(named, line, knowers):
    names = ["Lady Oda Vane", "Finn | Ferryman", "Erik"]
    named.members, opening = (
        [{"name": name} for name in names],
        [f"{name}: Hello." for name in names],
    )
    assert [name for name in names if "zorblax" in named.shown(name, *opening, line)] == knowers
