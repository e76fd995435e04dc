import pytest

from analysis.headings import numbers_in
from analysis.passing_time import find

STEPS = """
en 3 week Three weeks later, the mill stood empty.
en 2 month *Two months pass.*
en 1 day The next morning
en 1 day Early the following day, Oda saddled the mule.
en 2 week After a fortnight
en 3 day A few days went by.
en 3 year *time skip: 3 years*
en 2 day [Two days later]
en 21 day Twenty-one days later she rang the bell.
en 18 month A year and a half later, the roof fell in.
en 30 minute Half an hour later, Oda knocked.
en 2 week Weeks passed.
en 1 day At seven o'clock the next morning, the ferry left.
en 10 year A decade goes by…
en 6 month Six long months later, the wound had healed.
en 4 day After four days of rain, the river rose.
en 2 day Oda came back two days later.
en 5 year --- 5 YEARS LATER ---
de 3 week Drei Wochen später stand die Mühle leer.
de 2 month *Zwei Monate vergehen.*
de 1 day Am nächsten Morgen regnete es.
de 14 day Nach vierzehn Tagen kam Oda zurück.
de 6 month Ein halbes Jahr später war alles anders.
de 3 day Es vergingen einige Tage.
de 21 year Zeitsprung: einundzwanzig Jahre
de 1 day Tags darauf ritt sie fort.
zh 3 week 三周后，磨坊空了。
zh 2 month *两个月过去了。*
zh 1 day 第二天早上，雨停了。
zh 3 day 过了几天，她回来了。
zh 6 month 【半年后】
zh 45 day 一个半月之后，船到了。
zh 3 year time skip: 3 years
"""
NO_STEPS = """
en Three weeks earlier, the mill had burned.
en He would learn years later who had paid.
en Years later, he would learn who had paid.
en For three weeks she had said nothing.
en See you two days later.
en We will come back two days later.
en Two days later than promised, it was still not there.
en The next day was to be her wedding.
en The next morning she had gone to the judge.
en Ten years had passed since the flood.
en After ten years of marriage, she knew his moods.
en Two riders passed.
en Three weeks later?
en "Three weeks later," she said.
en The day after tomorrow is market day.
en After two days' ride you will reach the coast.
en 99999999 years later
en 0 days later
de Drei Wochen zuvor hatte es gebrannt.
de Jahre später sollte er es erfahren.
de Am nächsten Morgen wollte sie abreisen.
de Seit drei Wochen schwieg sie.
zh 三周前，磨坊烧了。
zh 三天后见。
zh 多年以后，他将会想起这一天。
zh 1998年后，这里没有人住。
"""


@pytest.mark.parametrize("row", STEPS.strip().splitlines())
def test_narration_says_how_much_time_has_passed(row):
    code, amount, unit, sentence = row.split(" ", 3)
    assert find(sentence, code) == (int(amount), unit)


@pytest.mark.parametrize("row", NO_STEPS.strip().splitlines())
def test_plans_flashbacks_and_durations_are_no_steps(row):
    assert find(row[3:], row[:2]) is None


@pytest.mark.parametrize(
    ("heading", "numbers"),
    [
        ("CHAPTER XIV.", {"chapter": 14}),
        ("Chapter 3: The Fair", {"chapter": 3}),
        ("Chapter Twenty-One", {"chapter": 21}),
        ("Chapter Twenty The Fair", {"chapter": 20}),
        ("Chapter the First", {"chapter": 1}),
        ("IV. The Fair", {"chapter": 4}),
        ("Book II, Chapter 1", {"part": 2, "chapter": 1}),
        ("Drittes Kapitel", {"chapter": 3}),
        ("12. Kapitel", {"chapter": 12}),
        ("第十三回 大闹", {"chapter": 13}),
        ("ACT I, SCENE II. A barn", {"act": 1, "scene": 2}),
        ("Erster Aufzug, Zweiter Auftritt", {"act": 1, "scene": 2}),
        ("2. Akt, 3. Szene", {"act": 2, "scene": 3}),
        ("第一幕, 第二场", {"act": 1, "scene": 2}),
        ("I Meet the Miller", {}),
        ("Chapel", {}),
        ("3 Ravens", {}),
    ],
)
def test_a_heading_gives_its_numbers(heading, numbers):
    assert dict(numbers_in(heading)) == numbers
