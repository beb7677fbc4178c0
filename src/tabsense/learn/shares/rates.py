"""A rate's estimate and draws from its posterior, as one array with the estimate first."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from tabsense.model.record.shares import Interval

N_DRAWS = 400
_GUESS_SPREAD = 0.7  # the error to allow for in a strong model's guess at a share, in log-odds
# Without a guess, one outcome is expected to be the rare one, at log-odds of 3 against it, give or take 2.
_RARITY, _RARITY_SPREAD = 3.0, 2.0


def draw_rates(n_hits: float, n_rows: float, guess: float | None, random: np.random.Generator) -> NDArray:
    """``guess`` is a language model's, if there is one."""
    width = 12 / np.sqrt(1 + n_hits * (n_rows - n_hits) / max(n_rows, 1))
    middle = logit(guess) if guess and not n_rows else logit((n_hits + 0.5) / (n_rows + 1))
    grid = middle + width * np.linspace(-1, 1, 2001)
    likelihood = n_hits * grid - n_rows * np.logaddexp(0, grid)
    if guess is None:
        # The usual priors pull towards an even split, which inflates a rare class by a third.
        prior = np.logaddexp(*(-(((grid - side) / _RARITY_SPREAD) ** 2) / 2 for side in (_RARITY, -_RARITY)))
        jeffreys = random.beta(n_hits + 0.5, n_rows - n_hits + 0.5, N_DRAWS)
        return np.r_[expit(grid[(likelihood + prior).argmax()]), jeffreys].clip(1e-9, 1 - 1e-9)
    # Student's t with 3 degrees of freedom: its heavy tails let the labels overturn a wrong guess.
    posterior = likelihood - 2 * np.log1p(((grid - logit(guess)) / _GUESS_SPREAD) ** 2 / 3)
    below = np.cumsum(np.exp(posterior - posterior.max()))
    return expit(np.interp(np.r_[0.5, random.random(N_DRAWS)], below / below[-1], grid))


def draw_shares(rates: NDArray, n_rows: float) -> NDArray:
    """The share of ``n_rows`` rows that turn out to have an outcome, given its rate."""
    size = max(round(n_rows), 1)
    return np.r_[rates[0], np.random.default_rng(size).binomial(size, rates[1:].clip(0, 1)) / size]


def interval_of(draws: NDArray) -> Interval:
    low, high = np.quantile(draws[1:], [0.04, 0.96])  # a little over 90%, for the noise of finite draws
    return Interval(*(round(float(end), 6) for end in (draws[0], min(low, draws[0]), max(high, draws[0]))))
