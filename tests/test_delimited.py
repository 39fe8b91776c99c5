"""Tables read the same however they were saved."""

import pytest

from narravid.delimited import read_cells, read_rows
from narravid.errors import InputError

ROWS = [["-b3_x9QkLmA", "None", "crème, then salt"], ["007", "", "stir"]]
BODIES = {
    "commas": '-b3_x9QkLmA,None,"crème, then salt"\n007,,stir',
    "semicolons": "-b3_x9QkLmA; None ;crème, then salt;\n;;;\n007;;stir;\n",
    "tabs": "-b3_x9QkLmA\tNone\tcrème, then salt\n\n007\t\tstir\n\n",
}
HEADERS = {"commas": "id,note,text", "semicolons": "ID;Note;Text;", "tabs": "id\tnote\tTEXT"}
SAVED_AS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]


@pytest.mark.parametrize("title", ["", "My list\n\n"])
@pytest.mark.parametrize(("encoding", "newline"), SAVED_AS)
@pytest.mark.parametrize("kind", BODIES)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, kind, encoding, newline, title):
    path = tmp_path / "table.csv"
    path.write_text(title + BODIES[kind], encoding, newline=newline)
    assert [cells for _, cells in read_cells(path)] == ROWS
    path.write_text(f"{title}{HEADERS[kind]}\n{BODIES[kind]}", encoding, newline=newline)
    expected = [dict(zip(["id", "note", "text"], row, strict=True)) for row in ROWS]
    assert [row for _, row in read_rows(path, ("url", "id"))] == expected


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Make jam\n\nFix a hinge, or two\nBoil eggs", {1: 1, 3: 1, 4: 1}),
        ('1\t"Hello," she says.\n2\tA 5" nail', {1: 2, 2: 2}),
        ("1;12,4;19,0\n3;55,25;61,8", {1: 3, 2: 3}),
    ],
)
def test_commas_and_quotes_in_text_are_text(tmp_path, text, rows):
    (tmp_path / "table").write_text(text)
    assert {line: len(cells) for line, cells in read_cells(tmp_path / "table")} == rows


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_table_is_read_as_it_goes(tmp_path, encoding):
    path = tmp_path / "table.csv"
    path.write_text("id,text\r\n" + f"é,{'a' * 1000}\r\n" * 9000, encoding, newline="")
    with path.open("ab") as file:
        file.truncate(70 * 2**20)
    assert next(read_rows(path, "id")) == (2, {"id": "é", "text": "a" * 1000})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\na", "no header with the column id"),
        ("title\nid,text\na,b,c", "line 3 has more cells"),
        ('id,text\na,b\nc,"d\ne,f', "line 3 has a stray quote"),
        ("id,text,Text\na,b,c", "column text twice"),
        ("", "empty"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_rows(tmp_path / "table.csv", "id"))
