import pytest
from helpers import capture_error, evaluate_results, write_file

SOURCES = {name: {"path": f"{name}.csv", "id": "id"} for name in ("new", "old")}


def evaluate_pair(new_rows, old_rows, **keys):
    for name, rows in (("new", new_rows), ("old", old_rows)):
        write_file(f"{name}.csv", "\n".join(["id,actual,predicted", *rows]))
    return evaluate_results(sources=SOURCES, subject="new", **keys)


@pytest.mark.parametrize(
    ("old_rows", "code"),
    [
        (["1,fraud,fraud", "2,fraud,legit"], "paired-labels-differ"),
        (["1,fraud,fraud", "3,legit,legit"], "pair-ids-differ"),
    ],
)
def test_paired_sources_need_the_same_cases(old_rows, code):
    assert capture_error(evaluate_pair, ["1,fraud,fraud", "2,legit,legit"], old_rows).code == code


def test_joint_cells_cover_the_classes_of_both_sources():
    results = evaluate_pair(["1,a,a", "2,b,c", "3,b,b"], ["3,B,d", "1,A,A", "2,B,B"], average="macro")
    assert results["sources"]["old"]["tally"]["joint"]["classes"] == ["a", "b", "c", "d"]
    assert results["comparisons"]["old"]["mcnemar"] == {"only_subject_right": 1, "only_other_right": 1, "p_value": 1}
