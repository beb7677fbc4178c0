"""CPU time of fitting and scoring short texts, beside TF-IDF and a sentence encoder.

python benchmarks/text_speed.py FOLDER

FOLDER holds one table whose first column is text. New texts are made by joining halves of two of one class.
"""

import os
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from folders import read_folder
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tabsense import TabSenseClassifier
from tabsense.llm.encoder import ENGLISH

N_SCORED, N_FOR_TFIDF, N_FOR_ENCODER = 1_000_000, 200_000, 2000


def more_texts(folder, n_rows, random):
    order = np.argsort(folder.y.to_numpy(), kind="stable")
    words, labels = folder.X.iloc[order, 0].str.split().tolist(), folder.y.to_numpy()[order]
    starts, ends = ([" ".join(half(some)) for some in words] for half in (_first_half, _second_half))
    first = random.integers(len(words), size=n_rows)
    second = random.integers(*(np.searchsorted(labels, labels, side)[first] for side in ("left", "right")))
    texts = [
        f"{starts[one]} {ends[other]}" for one, other in zip(first.tolist(), second.tolist(), strict=True)
    ]
    return pd.DataFrame({"text": pd.Series(texts, dtype="string[pyarrow]")}), pd.Series(
        labels[first], name="y"
    )


def _first_half(words):
    return words[: len(words) // 2]


def _second_half(words):
    return words[len(words) // 2 :]


def timed(title, work, factor=1):
    started = time.process_time()
    result = work()
    print(f"{title}: {factor * (time.process_time() - started):.2f} s", flush=True)
    return result


def main(path, scratch):
    warnings.simplefilter("ignore")
    os.environ["TABSENSE_CACHE"] = str(scratch)  # so that every text is embedded anew
    X, y = more_texts(read_folder(Path(path)), N_SCORED, np.random.default_rng(0))
    few, others = y.where(y.index < 64), y.where((y.index >= 64) & (y.index < 160))
    model = TabSenseClassifier().fit(X[-300:], y[-300:].where(np.arange(300) < 64))  # loads the libraries
    timed("Fit on 500,000 texts", lambda: model.fit(X[:500_000], few[:500_000]))
    timed("Fit on 5,000 texts", lambda: model.fit(X[:5000], few[:5000]))
    prepared = model.prepare(X[:5000], few[:5000])
    timed("Refit with new labels", lambda: model.fit(prepared, others[:5000]))

    peer = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(X["text"][:5000], y[:5000])
    model.predict_proba(X[:N_FOR_TFIDF])  # loads the compiled loops
    timed("A million texts, tabsense", lambda: model.predict_proba(X))
    some = X["text"][-N_FOR_TFIDF:].tolist()
    timed("A million texts, TF-IDF", lambda: peer.predict_proba(some), N_SCORED / N_FOR_TFIDF)
    timed("A million texts, MiniLM", lambda: ENGLISH.embed(some[:N_FOR_ENCODER]), N_SCORED / N_FOR_ENCODER)

    model.save(scratch / "model.json")
    X.to_csv(scratch / "texts.csv", index=False)
    # A child's peak memory starts from its parent's, so a small process stands between.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(f'Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB')"
    )
    predict = [sys.executable, "-m", "tabsense", "predict", "model.json", "texts.csv", "-o", "scores.csv"]
    subprocess.run([sys.executable, "-c", measure, *predict], cwd=scratch, check=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
