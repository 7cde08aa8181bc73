"""Tables by item name, whose columns the rules name."""

import io

import pandas as pd
import pytest

from cpp_solver import InputError, read
from cpp_solver.io.side_files import roster

PUPILS = (
    'pupil,sex,kg,friend1,friend2\nAnn,F,40.5,Bo,Cy\nBo,M,52,"Cy, Di",\nCy,F,47,,\nDi,,39,-,Ann\n'
)


def test_every_source_gives_the_same_table(save):
    frame, names = pd.read_csv(io.StringIO(PUPILS)), ["Di", "Cy", "Bo", "Ann"]
    path = save("Class 7\n\n" + PUPILS)
    sources = [path, read(path), frame, frame.set_index("pupil"), frame.to_dict("list")]
    for table in (roster(source, names) for source in sources):
        assert table.categories("Sex") == [None, "F", "M", "F"]
        assert table.numbers("kg").tolist() == [39, 47, 52, 40.5]
        assert set(table.mentions(["friend1", "friend2"])) == {
            (3, 2),
            (3, 1),
            (2, 1),
            (2, 0),
            (0, 3),
        }


@pytest.mark.parametrize("last", ["Di Orr", "Ana de la Cruz,F\nDi Orr", "Rex: the dog,M"])
def test_a_last_pupil_without_wishes_is_no_footnote(save, last):
    text = "name,sex,friend\nAnn Lee,F,Bo Day\nBo Day,M,Ann Lee\nCy Fox,F,Bo Day\n" + last
    assert len(roster(save(text)).names) == text.count("\n")


def test_a_column_that_names_everyone_once_is_not_the_items(save):
    text = "buddy,pupil,kg\nBo,Ann,1\nCy,Bo,2\nAnn,Cy,4\n"
    for source in (save(text), pd.read_csv(io.StringIO(text))):
        assert roster(source, ["Ann", "Bo", "Cy"], ["Buddy"]).numbers("kg").tolist() == [1, 2, 4]
    with pytest.raises(InputError, match="'buddy' was taken to name the items"):
        roster(save(text), not_names=["buddy"])


def test_numbers_name_items_in_a_frame():
    frame = pd.DataFrame({"id": [7, 9], "friend": [9, None]})
    assert roster(frame).mentions(["friend"]) == [(0, 1)]


@pytest.mark.parametrize(
    ("old", "new", "ask", "cause"),
    [
        (
            "-,Ann",
            "-,Anne",
            lambda t: t.mentions(["friend2"]),
            "line 5 .'Di'., column 'friend2'.*'Ann'",
        ),
        ("52", "ca. 50", lambda t: t.numbers("kg"), "line 3 .'Bo'., column 'kg'.*'ca. 50'"),
        ("Cy,F", "Cy,f", lambda t: t.categories("sex"), "'F' and 'f' look alike"),
        ("", "", lambda t: roster(t, ["Ann", "Bob"]), "item 'Bob'. Did you mean 'Bo'"),
    ],
)
def test_a_faulty_cell_is_named(save, old, new, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(roster(save(PUPILS.replace(old, new))))


def test_an_index_and_a_column_that_both_name_the_items_must_agree():
    frame = pd.DataFrame({"id": [2, 0, 1], "kg": [5, 6, 7]})
    with pytest.raises(InputError, match="set_index"):
        roster(frame, range(3))
    assert roster(frame.set_index("id"), range(3)).numbers("kg").tolist() == [6, 7, 5]
