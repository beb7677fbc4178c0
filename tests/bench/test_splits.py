from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tabsense.bench import MODELS, Plan, encodings, make_dataset
from tabsense.bench.metrics import jackknife, score
from tabsense.bench.splits import Holdout
from tabsense.errors import LabelError, TableError
from tabsense.results.estimate import Estimate

HOLDOUT = Holdout(study="search", metric="accuracy")


@pytest.mark.parametrize("stratified", [False, True])
def test_150_rows_are_each_in_one_part(dataset_of, stratified):
    fold = replace(HOLDOUT, stratified=stratified).make(dataset_of(n_rows=150))
    parts = [part.X.index for part in (fold.train, fold.validation, fold.test)]
    assert [len(part) for part in parts] == [105, 13, 32]
    assert sorted(np.concatenate(parts)) == list(range(150))


@pytest.mark.parametrize(
    ("n_rows", "sizes", "n_folds"),
    [
        (4_000, (2_800, 360, 840), 5),
        (10_000, (7_000, 900, 2_100), 3),
        (16_000, (10_000, 1_800, 4_200), 2),
        (1_000_000, (10_000, 50_000, 50_000), 1),
    ],
)
def test_sizes_and_folds_are_the_papers(n_rows, sizes, n_folds):
    assert HOLDOUT.sizes(n_rows) == sizes
    assert len(HOLDOUT.folds(n_rows)) == n_folds


def test_thinning_keeps_the_parts_full(dataset_of):
    holdout = replace(HOLDOUT, train_rows=50, test_rows=20)
    thinned = holdout.thin(dataset_of())
    assert len(thinned.y) < 300
    assert holdout.sizes(len(thinned.y)) == holdout.sizes(300)


def test_a_rare_class_reaches_every_part():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 400), "y": ["rare"] * 12 + ["usual"] * 388})
    for split in replace(HOLDOUT, stratified=True).folds(400):
        fold = split.make(make_dataset(frame, "y"))
        assert all(0 in part.y for part in (fold.train, fold.validation, fold.test))


@pytest.mark.parametrize(
    "encoding", [encodings.coded, encodings.scaled, encodings.gaussian, encodings.filled]
)
def test_test_rows_do_not_shape_an_encoding(table_of, encoding):
    frame = table_of()
    fold = HOLDOUT.make(make_dataset(frame, "two"))
    frame.loc[fold.test.X.index, ["fee, net (€)", "plan"]] = [1e9, "Bronze"]
    altered = HOLDOUT.make(make_dataset(frame, "two"))
    train = altered.training.rows.encoded(encoding)
    np.testing.assert_array_equal(train, fold.training.rows.encoded(encoding))
    assert altered.rows_of(altered.test).encoded(encoding).shape[1] == train.shape[1]


def test_unlabelled_rows_are_kept_apart(table_of):
    frame = table_of()
    frame.loc[100:, "two"] = None
    dataset = make_dataset(frame, "two")
    assert (len(dataset.y), dataset.task.classes) == (100, ("no", "yes"))
    assert len(HOLDOUT.make(dataset).training.unlabelled.frame) == 200


def test_one_changed_cell_changes_the_fingerprint(table_of):
    frame = table_of()
    before = make_dataset(frame, "two").fingerprint
    assert make_dataset(frame.copy(), "two").fingerprint == before
    frame.loc[7, "fee, net (€)"] += 1e-9
    assert make_dataset(frame, "two").fingerprint != before


def test_unusable_labels_are_refused(table_of):
    with pytest.raises(LabelError, match="two different values"):
        make_dataset(table_of().assign(two="yes"), "two")
    with pytest.raises(LabelError, match="must be numbers"):
        make_dataset(table_of(), "two", kind="regression")


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_agree_with_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    y, counts = rng.integers(0, n_classes, 200), rng.integers(1, 4, (200, n_classes))  # many ties
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    expected = metrics.roc_auc_score(
        y, probabilities[:, 1] if n_classes == 2 else probabilities, multi_class="ovr"
    )
    assert score("auc", y, probabilities) == pytest.approx(expected)
    assert score("r2", y, counts[:, 0]) == pytest.approx(metrics.r2_score(y, counts[:, 0]))
    assert score("auc", np.zeros(200, dtype=int), probabilities) is None


def test_the_jackknife_gives_the_binomial_margin():
    rng = np.random.default_rng(0)
    margins = []
    for _ in range(30):
        y = (rng.random(2_000) < 0.2).astype(int)
        left_out = jackknife("accuracy", y, np.tile([1.0, 0.0], (2_000, 1)), np.arange(2_000))
        margins.append(Estimate(0.8, np.array(left_out)).margin)
    assert np.mean(margins) == pytest.approx(2.09 * np.sqrt(0.8 * 0.2 / 2_000), rel=0.1)


MEMBERS = np.arange(300) // 10


def panel(**columns):
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    return pd.DataFrame({"x": x, **columns, "y": x + 2 * random.normal(size=30)[MEMBERS]})


def folds_of(dataset):
    return [split.make(dataset) for split in Plan(models=[MODELS["logreg"]]).search_folds(dataset)]


def test_no_entity_is_in_two_parts_and_no_model_sees_its_key():
    dataset = make_dataset(panel(patient=[f"P{member}" for member in MEMBERS]), "y")
    assert "Models are tested on new values of 'patient'. They do not see 'patient'." in dataset.notes
    for fold in folds_of(dataset):
        parts = [set(MEMBERS[part.X.index]) for part in (fold.train, fold.validation, fold.test)]
        assert ([len(part) for part in parts], len(set.union(*parts))) == ([21, 3, 6], 30)
        assert list(fold.train.X) == list(fold.test.X) == ["x"]
        fit, stop = (set(MEMBERS[fold.train.X.index[rows]]) for rows in fold.training.stopping_split)
        assert not fit & stop
        units = set(zip(MEMBERS[fold.test.X.index], fold.test_units, strict=True))
        assert len(units) == len(set(fold.test_units)) == 6  # the jackknife leaves out whole entities


def test_the_parts_follow_each_other_in_time():
    folds = folds_of(make_dataset(panel(when=MEMBERS), "y", time="when", entity=False))
    for fold in folds:
        train, validation, test = (part.X["when"] for part in (fold.train, fold.validation, fold.test))
        assert train.max() < validation.min() <= validation.max() < test.min()
    assert [fold.test.X["when"].max() for fold in folds] == [29, 26, 23, 21, 19]


def test_copies_stay_together():
    for fold in folds_of(make_dataset(pd.concat([panel(z=np.sin(np.arange(300)))] * 2), "y")):
        assert not set(fold.train.X["x"]) & set(fold.test.X["x"])


def test_only_a_divided_table_gets_new_names_for_its_trials():
    table, plan = panel(patient=[f"P{member}" for member in MEMBERS]), Plan(models=[MODELS["logreg"]])
    divided, refused, curated = (
        plan.holdout(make_dataset(table, "y", **choices)).setup
        for choices in ({}, {"entity": False}, {"keep_numbered": True})
    )
    assert divided != refused == curated == "77d6a279f79acd7c"  # as in result folders of format 1


def test_two_entities_cannot_fill_three_parts():
    with pytest.raises(TableError, match="need 3 different values"):
        make_dataset(panel(shop=MEMBERS % 2), "y", entity="shop")
