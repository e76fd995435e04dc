from worlds.initials import distinct_initials


def test_avatars_tell_similar_names_apart():
    titles = [
        "König",
        "Königin",
        "Oda Voss",
        "the old Baron",
        "Guard 1",
        "Guard 2",
        "诸葛亮",
        "诸葛瑾",
    ]
    assert distinct_initials(titles) == ["Kg", "Kn", "OV", "Ba", "G1", "G2", "诸亮", "诸瑾"]
