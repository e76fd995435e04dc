"""Word documents and e-books give their story, and the preview counts what they leave out."""

import pytest

from core.errors import Invalid
from tests.transfer.files import heard, read, zipped

MATTER = "Front and back matter, such as the title page and the contents"
SCENE = [
    ("Tilda", "Is the mill locked?"),
    ("Bram", "I will go and see."),
    ("", "Exit Bram."),
    ("Tilda", "I sold the millstone."),
    ("", "Enter Bram."),
    ("Bram", "It is locked."),
]


def p(text, style="", more=""):
    return f'<p><pPr><pStyle val="{style}"/></pPr><r><t>{text}</t></r>{more}</p>'


def docx(*body, styles=""):
    parts = {"word/document.xml": f"<d>{''.join(body)}</d>", "word/styles.xml": f"<s>{styles}</s>"}
    return zipped(parts)


def epub(*pages, guide=""):
    numbers = range(len(pages))
    items = "".join(f'<item id="p{n}" href="{n}.html" media-type="text/html"/>' for n in numbers)
    spine = "".join(f'<itemref idref="p{n}"/>' for n in numbers)
    book = f"<package><title>Mill</title>{items}{spine}<guide>{guide}</guide></package>"
    members = {"META-INF/container.xml": '<c><rootfile full-path="b"/></c>', "b": book}
    return zipped(members | {f"{n}.html": page for n, page in enumerate(pages)})


def texts(data):
    return [entry.body for entry in read(data).entries]


def scene(speech, direction):
    return "".join((speech if who else direction).format(who, text) for who, text in SCENE)


PLAYS = {
    "table": epub(f"<table>{scene(*['<tr><td>{0}<td>{1}'] * 2)}</table>"),
    "terms": epub(f"<dl>{scene(*['<dt>{0}</dt><dd>{1}</dd>'] * 2)}</dl>"),
    "classes": epub(scene('<p class="speaker">{0}</p><p>{1}</p>', '<p class="stagedir">{1}</p>')),
    "spans": epub(
        scene(
            '<p class="speech"><b class="speaker">{0}</b>. {1}</p>',
            '<p><i epub:type="z3998:stage-direction">{1}</i></p>',
        )
    ),
    "word table": docx(
        f"<tbl>{scene(*['<tr><tc>' + p('{0}') + '</tc><tc>' + p('{1}') + '</tc></tr>'] * 2)}</tbl>"
    ),
    "word styles": docx(
        p("The yard", "SceneHeading"),
        scene(p("{0}", "a1") + p("{1}", "Dialog"), p("{1}", "StageDirection")),
        styles='<style styleId="a1"><name val="Character Name"/></style>',
    ),
}


@pytest.mark.parametrize("layout", PLAYS)
def test_a_play_in_any_layout(layout):
    play, lines = read(PLAYS[layout]), heard(PLAYS[layout])
    assert (play.format, list(play.figures)) == ("play", ["Tilda", "Bram"])
    assert (lines["I sold the millstone."], lines["It is locked."]) == ("Tilda", "Bram Tilda")


@pytest.mark.parametrize("is_styled", [True, False])
def test_a_screenplay_with_or_without_styles(is_styled):
    lines = [
        ("INT. MILL - NIGHT", "SceneHeading"),
        ("TILDA", "Character"),
        ("(yawning)", "Parenthetical"),
        ("Is it locked?", "Dialogue"),
        ("BRAM (CONT'D)", "Character"),
        ("I will see.", "Dialogue"),
        ("Bram exits.", "Action"),
        ("TILDA", "Character"),
        ("I sold it.", "Dialogue"),
        ("CUT TO:", "Transition"),
    ]
    data = docx(*(p(text, style * is_styled) for text, style in lines))
    spoken = [(e.speaker, e.body) for e in read(data).entries if e.speaker]
    assert spoken == [("Tilda", "Is it locked?"), ("Bram", "I will see."), ("Tilda", "I sold it.")]
    assert heard(data)["I sold it."] == "Tilda"


def test_a_novel_with_a_short_dialogue_or_named_chapters_stays_prose():
    told = "<p>The wheel turned all night, and nobody in the valley slept.</p>" * 300
    assert (
        read(epub(f"{told}<table>{scene(*['<tr><td>{0}<td>{1}'] * 2)}</table>")).format == "prose"
    )
    chapters = (p(name) + p("The wheel turned all night. " * 9) * 9 for name in ["ANN", "BO"] * 2)
    assert read(docx(*chapters)).format == "prose"


def test_the_main_part_of_a_word_document_may_have_any_name():
    link = '<r><Relationship Type="x/officeDocument" Target="/word/story.xml"/></r>'
    body = f"<d>{p('It rained.')}</d>"
    assert texts(zipped({"_rels/.rels": link, "word/story.xml": body})) == ["It rained."]
    assert texts(zipped({"word/document22.xml": body})) == ["It rained."]


def test_word_gives_a_text_box_once_and_counts_what_it_leaves_out():
    box = f"<txbxContent>{p('Keep out.')}</txbxContent>"
    more = (
        f"<r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent>"
        "<commentReference/><footnoteReference/></r><r><rPr><vanish/></rPr><t>He lies.</t></r>"
    )
    data = docx(p("One 3", "TOC1"), p("It rained.", more=more))
    assert texts(data) == ["It rained.", "Keep out."]
    assert read(data).skipped == dict.fromkeys(
        ["Lines of the table of contents", "Comments", "Footnotes and endnotes", "Hidden text"], 1
    )


def test_a_word_heading_is_known_by_the_style_that_it_is_based_on():
    styles = (
        '<style styleId="Titre2"><name val="heading 2"/></style>'
        '<style styleId="Mine"><basedOn val="Titre2"/></style>'
    )
    assert read(docx(p("Thaw", "Mine"), p("It rained."), styles=styles)).entries[-1].scene == "Thaw"


@pytest.mark.parametrize(
    "mark",
    [
        '<a role="doc-noteref" href="n.html">4</a>',
        '<sup><a href="#n4">4</a></sup>',
        '<a href="n.html#n4"><sup>4</sup></a>',
        '<a href="#n4">[4]</a>',
        '<span class="pagenum">[Pg 9]</span>',
        '<span role="doc-pagebreak">ix</span>',
        '<span epub:type="pagebreak" title="9"/>',
        '<span epub:type="footnote">A <i>later</i> hand.</span>',
        '<script src="a.js"/><style/>',
    ],
)
def test_notes_and_page_numbers_leave_a_sentence_whole(mark):
    assert texts(epub(f"<p>The ice{mark} broke.</p>")) == ["The ice broke."]


def test_links_and_page_breaks_that_hold_the_story_are_kept():
    page = '<head><title>x</title><p epub:type="pagebreak">Room <a href="#r">4</a> was cold.'
    assert texts(epub(page + "<b>" * 999 + "<p>So it was.")) == ["Room 4 was cold.", "So it was."]


@pytest.mark.parametrize("level", range(1, 7))
def test_every_level_of_heading_opens_a_scene(level):
    assert read(epub(f"<h{level}>Thaw</h{level}><p>It rained.</p>")).entries[-1].scene == "Thaw"


def test_marked_front_and_back_matter_is_dropped_but_a_prologue_stays():
    data = epub(
        "<p>All rights reserved.</p>",
        '<body epub:type="frontmatter"><section epub:type="dedication">For Jo.</section>'
        '<section epub:type="prologue">It began.</section></body>',
        '<p>It rained.</p><aside epub:type="footnote"><p>It did not.</p></aside>',
        '<body epub:type="backmatter"><p>Set in Caslon.</p></body>',
        guide='<reference type="copyright-page" href="0.html"/>'
        '<reference type="toc" href="2.html#contents"/>',
    )
    assert texts(data) == ["It began.", "It rained."]
    assert read(data).skipped == {MATTER: 3, "Footnotes and endnotes": 1}


def test_endless_nesting_is_refused():
    with pytest.raises(Invalid, match="tags within each other"):
        read(docx("<a>" * 5000, "</a>" * 5000))
