"""Names and labels stay text in the CSV files that we write."""

import csv

import pandas as pd
import pytest

from regret_dynamics.files import read_text_csv, write_csv


def written(table, folder):
    write_csv(table, folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "\t=1+1", "\n=1+1"])
def test_a_formula_gets_a_leading_quote_in_names_and_cells(tmp_path, text, dtype):
    table = pd.DataFrame({text: pd.Series([text], dtype=dtype)})
    assert written(table, tmp_path) == [["'" + text], ["'" + text]]
    assert (table.columns[0], table.iloc[0, 0]) == (text, text)


@pytest.mark.parametrize("text", ["-1.5", "+2", "a=b", "$x$", "<b>", 'Zoë, "Z"', "a\n=1+1"])
def test_numbers_and_other_text_are_unchanged(tmp_path, text):
    assert written(pd.DataFrame({"label": [text], "x": [-0.1]}), tmp_path) == [["label", "x"], [text, "-0.1"]]


def test_a_carriage_return_starts_no_new_row(tmp_path):
    assert written(pd.DataFrame({"label": ["a\r=1+1"]}), tmp_path) == [["label"], ["a\n=1+1"]]


@pytest.mark.parametrize(
    "text", ["=1+1", "-(δ - 1)/(n + 1)", "-1.5", "'quoted'", "'", "'-1", "NA", "007", ""]
)
def test_we_read_back_the_text_that_we_wrote(tmp_path, text):
    write_csv(pd.DataFrame({"@name": [text], "other": ["x"]}), tmp_path / "out.csv")
    assert read_text_csv(tmp_path / "out.csv").to_dict("list") == {"@name": [text], "other": ["x"]}
