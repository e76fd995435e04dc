from tests.memories.test_aging import LONG_TEXT


def share(tale, summary, *characters, status=201, **fields):
    return tale.api.post(
        "/memory-atoms", {"summary": summary, "characters": characters, **fields}, status
    )


def reassign(tale, atom, *characters, status=200):
    return tale.api.put(
        f"/memory-atoms/{atom['id']}/characters", {"characters": characters}, status
    )


def holds(atom):
    return {h["character"]: (h["confidence"], h["stance"]) for h in atom["characters"]}


def test_one_memory_is_held_by_each_in_their_own_way(tale):
    doubter = {"character": "erik", "confidence": 0.2, "stance": "doubt"}
    atom = share(
        tale, "The crate opened.", "mira", doubter, keywords=["hinge"], event="A lid rose."
    )
    assert holds(atom) == {"@mira": (1.0, "remember"), "@erik": (0.2, "doubt")}
    assert [[m["id"] for m in tale.results(who, "hinge")] for who in ("mira", "erik", "ash")] == [
        [atom["id"]]
    ] * 2 + [[]]
    assert (
        tale.api.get(tale.at("mira", "/memory-events"))["results"][0]["raw_event"] == "A lid rose."
    )
    assert ["doubted" in tale.context(who)["text"] for who in ("mira", "erik")] == [False, True]


def test_reassigning_replaces_the_links(tale):
    atom = share(tale, "The crate opened.", "mira", "erik", importance=8)
    replaced = reassign(tale, atom, {"character": "erik", "confidence": 0.5}, "ash")
    assert holds(replaced) == {"@erik": (0.5, "remember"), "@ash": (1.0, "remember")}
    assert (tale.recall("mira", "crate"), tale.archive("mira")) == ([], [])
    assert tale.held("ash")[0]["importance"] == 8


def test_a_bad_reassignment_changes_nothing(tale):
    atom = share(tale, "The crate opened.", "mira")
    for bad in (
        ["erik", "erik"],
        ["saga"],
        [{"character": "erik", "confidence": 2}],
        [{"character": "erik", "salience": "NaN"}],
    ):
        assert all(
            field.startswith("characters")
            for field in reassign(tale, atom, *bad, status=400)["fields"]
        )
    assert tale.api.get(f"/memory-atoms/{atom['id']}") == atom


def test_reassigning_an_entrys_memory_outlasts_reading_it_again(tale):
    entry = tale.write("The crate opened.", "mira", speaker="erik")
    reassign(tale, entry["memories"][0], "ash")
    tale.api.post(tale.at("saga", "/reread"), status=204)
    assert [len(tale.held(who)) for who in ("mira", "erik", "ash")] == [0, 0, 1]
    assert tale.entries()[0]["witnesses"] == ["@ash", "@erik"]


def test_new_words_reach_every_holder_and_leave_no_trace_of_the_old(tale):
    atom = tale.write(f"She swore on the ruby. {LONG_TEXT}", "mira", "erik", importance=7)[
        "memories"
    ][0]
    tale.move_clock("1210-01-01")
    tale.api.patch(f"/memory-atoms/{atom['id']}", {"summary": "She swore on the sapphire."})
    tale.api.post(tale.at("saga", "/reread"), status=204)
    for who in ("mira", "erik"):
        assert (tale.texts(who), tale.recall(who, "ruby")) == (["She swore on the sapphire."], [])
        assert "ruby" not in str([tale.held(who), tale.transitions(who, atom)])


def test_other_punctuation_takes_nobodys_own_words(tale):
    entry = tale.write("Erik stole the ruby.", "mira", "ash")
    atom = entry["memories"][0]
    tale.api.patch(f"/memory-atoms/{atom['id']}", {"summary": "Erik gave alms."})
    tale.revise("mira", atom, content="Erik only borrowed it.")
    tale.api.patch(f"/entries/{entry['id']}", {"body": "Erik stole the ruby!"})
    tale.api.patch(f"/memory-atoms/{atom['id']}", {"summary": "Erik gave alms!"})
    assert (tale.texts("mira"), tale.texts("ash")) == (
        ["Erik only borrowed it."],
        ["Erik gave alms!"],
    )


def test_a_memory_taken_from_everyone_does_not_come_back_unasked(tale):
    entry = tale.write("I did it.", speaker="erik")
    reassign(tale, entry["memories"][0])
    for body in ("I did that.", "I did this."):
        tale.api.patch(f"/entries/{entry['id']}", {"body": body})
    assert tale.held("erik") == []


def test_the_form_ticks_this_runs_holders_and_no_narrator(tale, pages):
    tale.add("character", "Voice", is_narrator=True)
    memory, fork = tale.write("A heron.", "mira", "erik")["memories"][0], tale.fork()
    tale.api.put(f"/memory-atoms/{memory['id']}/characters", {"characters": [{"character": "ash"}]})
    form = pages.get(fork.url("memory-share", "mira", memory["id"])).context["form"]
    assert sorted(form["holders"].value()) == ["erik", "mira"]
