import random

import pandas as pd
import pytest


@pytest.fixture
def people():
    draw = random.Random(0)
    ages = [draw.randint(18, 79) for _ in range(60)]
    return pd.DataFrame(
        {
            "age": ages,
            "region": [draw.choice(["north", "south"]) for _ in ages],
            "y": ["yes" if age > 48 else "no" for age in ages],
        }
    )


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save
