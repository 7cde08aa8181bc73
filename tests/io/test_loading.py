"""The command's side files become the library's keywords."""

from cpp_solver.cli.files import input_paths, load


def test_every_side_file_is_read_and_listed(save):
    file = str(save(",a,b,c\na,0,1,2\nb,1,0,4\nc,2,4,0\n"))
    texts = {
        "attributes": "kg,who\n3,c\n1,a\n2,b\n9,absent\n",
        "named_clusters": "Hall,0,2\nLoft,1,1\n",
        "demand": "item,demand\na,0\nb,2.5\n",
        "candidates": "a\nc\n",
    }
    given = {name: str(save(text, f"{name}.csv")) for name, text in texts.items()}
    links = [str(save("a,b,apart", "one.csv")), str(save("b,c,apart", "two.csv"))]
    assert set(input_paths(file, given | {"links": links})) == {file, *links, *given.values()}
    keywords = load(file, given | {"links": links, "item_weights": "kg"}).keywords
    assert keywords.pop("attributes").numbers("kg").tolist() == [1, 2, 3]
    assert keywords == {
        "named_clusters": {"Hall": (0, 2), "Loft": (1, 1)},
        "demand": {"a": 0, "b": 2.5},
        "candidates": ["a", "c"],
        "item_weights": "kg",
        "must_link": [],
        "cannot_link": [("a", "b"), ("b", "c")],
    }


def test_a_roster_of_three_columns_is_no_pair_list(save):
    path = str(save("name,friend,age\na,b,7\nb,c,8\nc,a,7\n"))
    assert load(path, {"wishes": ["friend"]}).dataset.table.names == ["a", "b", "c"]


def test_a_network_may_be_two_bare_columns(save):
    loaded = load(str(save("# From\tTo\n1\t2\n2\t3\n3\t1\n3\t4\n")), {"modularity": True})
    assert (loaded.dataset.pairs.weight.tolist(), loaded.keywords) == ([1] * 4, {})


def test_an_initial_partition_may_be_a_column(save):
    path = str(save("name,x,class\na,1,u\nb,5,v\n"))
    assert load(path, {"metric": "euclidean", "initial": "class"}).keywords["initial"] == "class"


def test_a_table_of_points_is_no_network(save):
    for text in ("age,pay\n31,20\n45,31\n28,17\n20,9\n", "a,1,2\nb,2,3\nc,8,9\nd,9,7\n"):
        assert load(str(save(text)), {"modularity": True}).dataset.pairs is None
