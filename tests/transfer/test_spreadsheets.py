"""Every row of a sheet is imported, counted as skipped, or the reason for a refusal."""

import random

import pytest

from core.errors import Invalid
from tests.transfer.files import read, zipped
from tests.transfer.test_readers import damaged, is_read_or_refused

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'
DATE = '<c s="1"><v>45365.75</v></c>'


def cell(value):
    if isinstance(value, int):
        return f"<c><v>{value}</v></c>"
    return value if value.startswith("<") else f'<c t="inlineStr"><is><t>{value}</t></is></c>'


def parts(sheets, more="", shared=""):
    """Return the parts of a workbook. A sheet whose name begins with a dot is hidden."""
    members, listed, links = {}, "", ""
    for n, (name, rows) in enumerate(sheets.items()):
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        path, state = f"worksheets/s{n}.xml", "hidden" if name[0] == "." else "visible"
        members[f"xl/{path}"] = f"<worksheet><sheetData>{data}</sheetData>{more}</worksheet>"
        listed += f'<sheet name="{name}" state="{state}" r:id="r{n}"/>'
        links += f'<Relationship Id="r{n}" Type="{OFFICE}/worksheet" Target="{path}"/>'
    main = f'<Relationship Id="r" Type="{OFFICE}/officeDocument" Target="xl/workbook.xml"/>'
    return members | {
        "_rels/.rels": f"<Relationships>{main}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": STYLES,
        "xl/sharedStrings.xml": f"<sst><si><t>{shared}</t></si></sst>",
    }


def xlsx(sheets, **options):
    return zipped(parts(sheets, **options))


BOOK = {
    "Cast": [["Our people"], ["Name", "Age"], ["Tilda", 41]],
    "Past": [["Who", "Memory", "Date", "Importance"], ["Tilda", "The mill burned.", DATE, 8]],
    "Sums": [["Flour", 3], ["Salt", 4]],
    ".Drafts": [["Name"], ["Bram"]],
}


@pytest.mark.parametrize(
    "sheet",
    [
        "Name,Deed,When\nTilda,She sold the old millstone.,2020-01-05\nBram,He lost the key.,",
        "Name,Mood,Notes\nTilda,sad,She sold the old millstone.\nTilda,glad,He lost the key.",
        "Who,Description,Importance\nTilda,She sold the old millstone.,3\nTilda,He lost the key.,4",
    ],
)
def test_memories_under_another_header_are_found_and_the_preview_says_so(sheet):
    found = read(sheet)
    assert [m.content for m in found.memories] == [
        "She sold the old millstone.",
        "He lost the key.",
    ]
    assert "is read as memories" in found.notes[0]


def test_a_cast_sheet_keeps_every_column_and_every_row():
    cast = read(
        "Name,Bio,Location,Importance\nTilda,She runs the mill.,Ford,major\nBram,,,\n"
        "Name,Bio,Location,Importance\ntilda,She cannot swim.,,"
    )
    about = "She runs the mill.\nLocation: Ford\nImportance: major\nShe cannot swim."
    assert (list(cast.figures), cast.figures["Tilda"].description) == (["Tilda", "Bram"], about)
    assert (cast.memories, list(cast.skipped.values())) == ([], [1, 1])


def test_what_a_sheet_of_memories_leaves_out_is_counted():
    sheet = read("Title,Event,Character,Memory\nA,Fair,Bram,It rained.\nB,Fair,BRAM,It rained.")
    assert [(m.holders, m.content) for m in sheet.memories] == [(["Bram"], "It rained.")]
    assert list(sheet.skipped) == [
        "The column “Title”",
        "The column “Event”",
        "Rows that repeat a memory",
    ]


def test_a_workbook_is_read_sheet_by_sheet():
    book = read(xlsx(BOOK))
    same = read("who,memory,date,importance\nTilda,The mill burned.,2024-03-14 18:00,8")
    assert book.memories == same.memories
    assert [(f.name, f.description) for f in book.figures.values()] == [("Tilda", "Age: 41")]
    assert book.skipped == {
        "Lines above the header": 1,
        "Rows of the sheet “Sums”, which has no column “name” or “character”": 2,
        "Rows of the hidden sheet “.Drafts”": 2,
    }


def test_the_cast_may_follow_the_memories():
    book = read(xlsx({"Past": BOOK["Past"], "Cast": BOOK["Cast"][1:]}))
    assert (book.figures["Tilda"].description, book.skipped) == ("Age: 41", {})


def test_merged_cells_errors_and_formulas():
    rows = [
        ["Who", "Memory", "Place"],
        ["Bram", "It rained.", '<c t="e"><v>#REF!</v></c>'],
        ["<c/>", '<c t="str"><f>A1</f><v>It froze.</v></c>', "<c><f>A1</f></c>"],
    ]
    book = read(xlsx({"A": rows}, more='<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'))
    assert [(m.holders, m.content, m.place) for m in book.memories] == [
        (["Bram"], "It rained.", ""),
        (["Bram"], "It froze.", ""),
    ]
    assert book.skipped.total() == 2


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (xlsx({"Past": [["Who", "Memory"], [], ["Bram"]]}), "Sheet “Past”: Line 3: A memory needs"),
        (xlsx({"Sums": BOOK["Sums"]}), "needs a header"),
        (xlsx({"A": [["Name"], ['<c r="J500000"><v>1</v></c>']]}), "too many cells"),
        (xlsx({"A": [['<c t="s"><v>0</v></c>']] * 700}, shared="a" * 10**5), "too many characters"),
        (zipped({"xl/workbook.xml": "<workbook/>"}), "damaged"),
        ("aliases,bio,kind\nMi,A smith.,character", "Add a column"),
        (xlsx({"A": [["Name"], [DATE.replace("45365.75", "-1e300")]]}), "damaged"),
        ("name,kind\nFord,place\nFord,character", "Line 3: Two rows of different kinds"),
    ],
    ids=range(8),
)
def test_a_sheet_that_cannot_be_read_gets_a_sentence(data, complaint):
    with pytest.raises(Invalid, match=complaint):
        read(data)


def test_damaged_workbooks_are_read_or_cleanly_refused():
    chance, whole = random.Random(1), parts(BOOK)
    for name in list(whole) * 20:
        assert is_read_or_refused(zipped(whole | {name: damaged(whole[name].encode(), chance)}))
