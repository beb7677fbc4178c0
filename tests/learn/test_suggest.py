import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tabsense import TabSenseClassifier, TabSenseRegressor, load
from tabsense.cli import main
from tabsense.errors import LabelError, SettingError, TabSenseWarning
from tabsense.learn.labelling.suggest import RowQueue
from tabsense.learn.preparation.random_order import RandomOrder
from tabsense.table.read import read_table


def customers(seed=0, n_rows=300):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 4)).round(2), columns=list("abcd"))
    X["plan"] = random.choice(["Gold", "Silver", "Basic"], n_rows)
    return X, (X.a - X.b + (X.plan == "Gold") + random.normal(0, 0.3, n_rows)).to_numpy()


def only(truth, rows):
    return np.where(np.isin(np.arange(len(truth)), rows), truth.astype(object), None)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("kind", [TabSenseClassifier, TabSenseRegressor])
def test_suggested_rows_teach_more_than_random_ones(kind):
    gains = []
    for seed in range(6):
        X, amounts = customers(seed)
        truth = amounts > 1 if kind is TabSenseClassifier else amounts
        first = np.r_[np.flatnonzero(amounts > 1)[:2], np.flatnonzero(amounts <= 1)[:2]]
        chosen = kind().fit(X, only(truth, first)).suggest(X, only(truth, first), 12)
        assert len({*chosen, *first}) == 16
        ours, random = (kind().fit(X, only(truth, np.r_[first, more])) for more in (chosen, range(100, 112)))
        gains.append(ours.score(X, truth) - random.score(X, truth))
    assert np.mean(gains) > 0


def test_a_batch_covers_the_kinds_of_row_that_have_no_label():
    X = pd.DataFrame({"kind": np.repeat(list("pqrs"), 50)})
    assert sorted(X.kind[TabSenseClassifier().suggest(X, n=4)]) == list("pqrs")
    assert sorted(X.kind[TabSenseClassifier().suggest(X, only(np.ones(200), [0, 50]), 2)]) == list("rs")


def test_a_saved_model_suggests_the_same_rows_without_its_replies(tmp_path):
    X, _ = customers()
    replies = tmp_path / "replies.txt"
    replies.write_text("Class yes:\n- a > 0 and b < 0\nClass no:\n- plan is Basic")
    model = TabSenseClassifier(llm=f"replies:{replies}", classes=["no", "yes"]).fit(X)
    model.save(tmp_path / "model.json")
    replies.unlink()
    assert load(tmp_path / "model.json").suggest(X).tolist() == model.suggest(X).tolist()
    assert model.suggest(X).tolist() != TabSenseClassifier().suggest(X).tolist()


def test_a_short_scorecard_keeps_its_whole_prior_for_suggesting(tmp_path):
    X, amounts = customers()
    (tmp_path / "replies.txt").write_text(
        "Class yes:\n- a > 0 and b < 0\n- c * d > 1\nClass no:\n- plan is Basic"
    )
    y = only(np.where(amounts > 0, "yes", "no"), range(8))
    model = TabSenseClassifier(llm=f"replies:{tmp_path / 'replies.txt'}", max_rules=1)
    table = model.prepare(X, y)
    assert model.fit(table, y).suggest(X, y).tolist() == model.suggest(table, y).tolist()


def test_a_prepared_table_gives_the_same_rows_and_skipped_ones_stay_out():
    X, amounts = customers()
    y, model = only(amounts > 0, range(10)), TabSenseClassifier()
    table = model.prepare(X, y)
    chosen = model.fit(table, y).suggest(table, y, 8).tolist()
    assert chosen == model.suggest(X, y, 8).tolist()
    assert not {*chosen} & {*model.suggest(table, y, 8, skip=chosen)}
    with pytest.raises(SettingError, match="positions of rows"):
        model.suggest(table, y, skip=[300])
    with pytest.raises(SettingError, match="not fitted on this prepared table"):
        model.suggest(model.prepare(X.assign(plan=X.a > 0), y), y)


def test_a_queue_draws_every_sixth_label_at_random_whatever_is_skipped():
    random_order = RandomOrder(firsts=np.arange(30), places=np.arange(30))
    queue, is_labelled, given = RowQueue(random_order, range(20, 30)), np.zeros(30, bool), []
    while (row := queue.next_row(is_labelled, skipped=[0, 22])) is not None:
        is_labelled[row] = True
        given.append(row)
    assert given[:13] == [20, 1, 21, 23, 24, 25, 26, 2, 27, 28, 29, 3, 4] and len(given) == 28


def test_mistakes_are_named():
    X, amounts = customers(n_rows=30)
    y = only(amounts > 0, range(28))
    model = TabSenseClassifier().fit(X, y)
    with pytest.warns(TabSenseWarning, match="only 2"):
        assert sorted(model.suggest(X, y)) == [28, 29]
    with pytest.raises(LabelError, match="Pass y"):
        model.suggest(X)
    with pytest.raises(LabelError, match="Every row is labelled"):
        model.suggest(X, amounts > 0)
    with pytest.raises(SettingError, match="1 to 1,000"):
        model.suggest(X, y, 0)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_labelling_goes_round_from_no_labels_with_no_merging(tmp_path, suffix):
    X, amounts = customers(n_rows=80)
    X.insert(0, "customer_id", [f"{row:05}" for row in range(80)])
    X["note"] = "=1+1"
    truth = dict(zip(X.customer_id, np.where(amounts > 0.3, "yes", "no"), strict=True))
    table, model = tmp_path / "start.csv", tmp_path / "model.json"
    X.to_csv(table, index=False)

    for turn, start in enumerate([["--target", "left"], [model]], start=1):
        output = tmp_path / f"to-label.{suffix}"
        assert "first 8 rows" in run("suggest", *start, table, "-n", 8, "-o", output).stdout
        rows = read_table(output)
        assert list(rows) == [*X, "left"] and set(rows.note) == {"=1+1"}
        assert sorted(rows.customer_id) == list(X.customer_id)
        rows["left"] = rows.left.astype(object)
        assert not rows.left[:8].isin(["yes", "no"]).any()
        rows.loc[:7, "left"] = rows.customer_id[:8].map(truth)
        table = tmp_path / f"labelled{turn}.csv"
        rows.to_csv(table, index=False)
        assert (
            f"{8 * turn} labelled"
            in run("fit", table, "--target", "left", "--no-validate", "-o", model).stdout
        )

    assert "would overwrite" in run("suggest", model, table, "-o", table).stderr
    assert "Did you mean 'left'" in run("suggest", table, "--target", "lefd", "-o", output).stderr
    assert "--target" in run("suggest", table).stderr
