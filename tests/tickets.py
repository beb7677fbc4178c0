"""Model-written support tickets, whose words tell the team that should answer them."""

import numpy as np
import pandas as pd

TOPICS = {
    "billing": ["refund", "invoice", "charged", "payment", "receipt", "price", "overcharged", "card"],
    "delivery": ["parcel", "courier", "late", "tracking", "shipped", "box", "driver", "package"],
}
_FILLERS = ["hello", "please", "help", "my", "the", "today", "again", "thanks", "about", "order"]


def tickets(n_rows, seed=0):
    random = np.random.default_rng(seed)
    teams = random.choice(list(TOPICS), n_rows)
    words = ([*random.choice(TOPICS[team], 3), *random.choice(_FILLERS, 5)] for team in teams)
    memos = [" ".join(random.permutation(some)).capitalize() + "." for some in words]
    X = pd.DataFrame({"memo": memos, "age": random.integers(18, 80, n_rows)})
    return X, pd.Series(teams, name="team")


def first_labels(y, n_each):
    return y.where(y.groupby(y).cumcount() < n_each)
