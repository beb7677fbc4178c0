import zlib

import numpy as np
import pytest
from tickets import TOPICS, first_labels, tickets

from tabsense import TabSenseClassifier
from tabsense.errors import LanguageModelError, MissingExtraError, TabSenseWarning
from tabsense.llm import encoder
from tabsense.llm.encoder import ENGLISH, MULTILINGUAL, Encoder, encoder_for
from tabsense.table.text.words import split_words

X, Y = tickets(200)


@pytest.fixture
def real_encoder():
    """Downloads it if need be."""
    pytest.importorskip("onnxruntime")
    try:
        ENGLISH.embed(["ready"])
    except (LanguageModelError, MissingExtraError) as error:
        pytest.skip(str(error))


@pytest.fixture
def embedded(monkeypatch):
    """A stand-in encoder that knows the two topics. The list gains each text that it is given."""
    seen = []

    def vector(word):
        topic = [word == team or word in words for team, words in TOPICS.items()]
        return np.r_[topic, np.random.default_rng(zlib.crc32(word.encode())).normal(0, 0.1, 14)]

    def run(_, texts):
        seen.extend(texts)
        sums = np.array([sum(map(vector, split_words(text))) for text in texts])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    monkeypatch.setattr(Encoder, "_run", run)
    monkeypatch.setattr("tabsense.learn.text.lexicon.encoder_for", lambda counts: ENGLISH)
    monkeypatch.setattr(
        "tabsense.prior.questioned.score_statements", None
    )  # the large model must not be asked
    return seen


def test_the_classes_names_teach_and_each_text_is_read_once(embedded):
    model = TabSenseClassifier(task="Which team?").fit(X[["memo"]], first_labels(Y, 1))
    assert (model.predict(X) == Y).mean() > 0.95
    assert model.model_.record.consultation.encoder == ENGLISH.name
    n_read = len(embedded)
    model.fit(X[["memo"]][::-1], first_labels(Y, 5)[::-1])
    assert len(embedded) == n_read > len(X)


def test_the_labels_overrule_misleading_names(embedded):
    swapped = Y.map({"billing": "delivery", "delivery": "billing"})
    assert (TabSenseClassifier().fit(X, first_labels(swapped, 8)).predict(X) == swapped).mean() > 0.9


def test_no_encoder_is_used_with_none(embedded):
    assert not TabSenseClassifier(llm="none").fit(X, first_labels(Y, 4)).model_.record.consultation.encoder
    assert not embedded


def test_without_the_extra_the_fit_goes_on_and_says_so(monkeypatch):
    monkeypatch.setattr("tabsense.extras.find_spec", lambda module: None)
    with pytest.warns(TabSenseWarning, match=r"without the sentence encoder.*pip install"):
        model = TabSenseClassifier().fit(X, first_labels(Y, 4))
    assert model.predict_proba(X) == pytest.approx(
        TabSenseClassifier(llm="none").fit(X, first_labels(Y, 4)).predict_proba(X)
    )


def test_batches_hold_each_text_once_and_need_no_padding():
    ids = [[0] * length for length in [3, 128, 3, *[128] * 9]]
    batches = list(encoder._batches(ids))
    assert sorted(np.concatenate(batches)) == list(range(12))
    assert all(len({len(ids[position]) for position in batch}) == 1 for batch in batches)


@pytest.mark.usefixtures("real_encoder")
def test_the_real_encoder_knows_synonyms_and_its_own_language():
    refund, money, parcel = ENGLISH.embed(["I want a refund", "Give me my money back", "The parcel is late"])
    assert refund @ money > refund @ parcel + 0.1
    for text, expected in [
        ("my parcel has not arrived and I want my money back", ENGLISH),
        ("mein Paket ist nicht angekommen und ich möchte mein Geld zurück", MULTILINGUAL),
        ("我的包裹还没有到", MULTILINGUAL),
    ]:
        assert encoder_for(dict.fromkeys(split_words(text), 1)) is expected
