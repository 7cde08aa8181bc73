from tests import hunt


def test_cbc_is_not_believed_when_a_huge_offset_makes_it_say_infeasible():
    assert "infeasible" not in list(hunt.small(511161))
