import numpy as np
import pandas as pd

from tabsense.bench import make_dataset
from tabsense.bench.fewshot.draws import Drawn
from tabsense.bench.fewshot.protocol import FewShot


def test_labels_are_drawn_from_the_papers_training_part():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=["a", "b", "c"])
    dataset = make_dataset(frame.assign(y=np.where(frame["a"] > 1.3, "rare", "usual")), "y")
    balanced = FewShot(level=42).make(dataset)
    random, suggested = (Drawn(level=42, draw=draw).make(dataset) for draw in ("random", "suggested"))
    for fold in (random, suggested):
        assert fold.test.X.index.equals(balanced.test.X.index)
        assert len(fold.train.y) == 42
        assert sorted([*fold.train.X.index, *fold.unlabelled.index, *fold.test.X.index]) == list(range(600))
    n_balanced, n_random, n_suggested = (
        min(np.bincount(one.train.y)) for one in (balanced, random, suggested)
    )
    assert 0 < n_random < n_suggested <= n_balanced
