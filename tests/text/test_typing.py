from itertools import product

import pandas as pd
import pytest
from tickets import tickets

from tabsense.table.infer import infer_table


def joined(*parts):
    return [" ".join(words) for words in product(*(part.split() for part in parts))]


JOBS = joined("Senior Junior Lead Chief", "Sales Data Police Transit", "Manager Analyst Officer Clerk")
PEOPLE = joined("John Maria Wei Aisha Peter Olga", "Smith Garcia Okafor Novak Tanaka Berg")
RARE_PEOPLE = joined("Tavish Oona Bexley Idris Runa Kofi", "Smith Garcia Okafor Novak Tanaka Berg")


@pytest.mark.parametrize(
    ("name", "cells", "outcome"),
    [
        ("a", tickets(30)[0]["memo"], "text"),
        ("a", JOBS, "text"),
        ("name", joined("Big Old Wild Lazy", "River Dog Moon", "Ale Stout Porter"), "text"),
        ("product", joined("Red Blue Steel Oak Mini Large", "Chair Lamp Desk Mug Shelf"), "text"),
        ("a", [f"我想{verb}这个{noun}，请尽快处理" for verb in "退换修买" for noun in "书包鞋表"], "text"),
        ("tags", [job.lower().replace(" ", ";") for job in JOBS], "text"),
        (
            "memo",
            [f"{shop} {48211907 + 37 * n}" for n, shop in enumerate(["TESCO", "UBER*TRIP", "SHELL"] * 9)],
            "text",
        ),
        ("a", [f"Order {48211907 + 37 * n}" for n in range(40)], "identifier"),
        ("a", [name.replace(" ", ",") for name in RARE_PEOPLE], "identifier"),
        ("a", JOBS[:20] * 5, "category"),
        ("a", ["I strongly agree with this statement", "I do not agree with it at all"] * 20, "category"),
        ("a", [f"Sales region {n}" for n in range(80)] * 5, "category"),
        ("a", PEOPLE, "identifier"),
        ("a", RARE_PEOPLE, "identifier"),
        ("Name", [f"{name.split()[1]}, Mr. {name.split()[0]} Kit" for name in RARE_PEOPLE], "identifier"),
        ("assigned_to", [name.lower() for name in RARE_PEOPLE], "identifier"),
        ("a", joined("12 7 105 33", "High Mill Park", "Street Road Lane"), "identifier"),
        ("a", [f"{name.replace(' ', '.')}@example.com" for name in JOBS], "identifier"),
        ("a", [f"https://example.com/{name.replace(' ', '/')}" for name in JOBS], "identifier"),
    ],
)
def test_text_is_told_from_categories_and_identifiers(name, cells, outcome):
    table = infer_table(pd.DataFrame({name: cells}))
    assert (table.left_out.get(name) or table.columns[name].kind) == outcome


def test_only_cells_in_three_rows_become_levels_too():
    table = infer_table(pd.DataFrame({"job": [*JOBS, *JOBS[:2] * 20, JOBS[2], None]}))
    assert set(table.columns["job"].levels) == set(JOBS[:2])
    assert table.texts["job"].to_pylist()[-2:] == [JOBS[2], ""] and table.is_blank("job").sum() == 1


def test_include_reads_the_words_of_what_looked_like_names():
    data = pd.DataFrame({"a": joined("Red Blue Steel Oak Mini Large", "Chair Lamp Desk Mug Shelf")})
    assert infer_table(data).left_out == {"a": "identifier"}
    assert infer_table(data, include=["a"]).columns["a"].kind == "text"
