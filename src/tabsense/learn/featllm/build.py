"""A whole FeatLLM model, from a table with a few labels."""

import numpy as np

from tabsense.learn.assemble import Predictor, Provenance, assemble, record_of
from tabsense.learn.featllm.scorecards import fit_scorecards
from tabsense.learn.hashes import row_hashes
from tabsense.learn.preparation.inputs import Inputs
from tabsense.learn.profile import with_profile
from tabsense.llm.writer import Writer
from tabsense.model.parts import Model
from tabsense.prior.featllm.ensemble import Recipe, ask_ensemble
from tabsense.prior.parts import Question
from tabsense.table.target.read import Target


def build_featllm(
    inputs: Inputs,
    target: Target,
    question: Question,
    writer: Writer,
    recipe: Recipe,
    provenance: Provenance,
    *,
    tune: bool,
    seed: int,
) -> Model:
    rows = np.flatnonzero(target.is_labelled)
    labels = target.values[rows]
    # Two streams, so that the folds are the same however many prompts were drawn.
    for_prompts, for_folds = np.random.default_rng(seed).spawn(2)
    prior = ask_ensemble(inputs.table, rows, labels, question, writer, recipe, for_prompts)
    table = inputs.with_levels_of(prior).table
    scorecards = fit_scorecards(prior, table, rows, labels, len(target.classes), for_folds, tune=tune)
    record = record_of(table, target, question, prior, provenance)
    model = assemble(Predictor(scorecards), table, inputs, target, provenance.estimator, record)
    return with_profile(model, table, rows, row_hashes(table))
