"""Exact inference on the ratio of two binomial proportions, by melding (Fay, Proschan and Brittain 2015).

With a hits of m against b hits of n, take the variables behind the Clopper-Pearson bounds,
X ~ Beta(a, m - a + 1) and Y ~ Beta(b + 1, n - b). P(X <= rY) is the p value against a ratio of at most r,
and the lower bound is the r at which it equals the tail. At r = 1 this is Fisher's exact test.
Swap the two samples for the other direction.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vepcal_assets.stats.inputs import Floats, Ints

Scalar = TypeVar("Scalar", bound=np.generic)

SMALLEST_P = 1e-8  # below this, rounding in the sums would show


def p_value(hits: Ints, trials: Ints, other_hits: Ints, other_trials: Ints, *, ratio: float) -> Floats:
    """The one-sided p value against (hits / trials) / (other_hits / other_trials) being at most `ratio`."""
    informative = hits > 0
    x, y = _shapes(hits, trials, other_hits, other_trials)[:, :, informative]
    log_ratio = np.full(x.shape[1], np.log(ratio))
    p = np.ones(len(hits))
    p[informative] = _BetaRatio(x, y).cdf(log_ratio) if ratio <= 1 else 1 - _BetaRatio(y, x).cdf(-log_ratio)
    return np.clip(p, SMALLEST_P, 1)


def lower_bound(hits: Ints, trials: Ints, other_hits: Ints, other_trials: Ints, *, tail: float) -> Floats:
    """The one-sided lower confidence bound on (hits / trials) / (other_hits / other_trials)."""
    informative = hits > 0
    x, y = _shapes(hits, trials, other_hits, other_trials)[:, :, informative]
    above_one = _BetaRatio(x, y).cdf(np.zeros(x.shape[1])) < tail
    under_one = _BetaRatio(np.where(above_one, y, x), np.where(above_one, x, y))
    log_bound = under_one.log_quantile(np.where(above_one, 1 - tail, tail))
    bound = np.zeros(len(hits))
    bound[informative] = np.exp(np.where(above_one, -log_bound, log_bound))
    return bound


def _shapes(hits: Ints, trials: Ints, other_hits: Ints, other_trials: Ints) -> Ints:
    return np.array([[hits, trials - hits + 1], [other_hits + 1, other_trials - other_hits]])


class _BetaRatio:
    """The distribution of X / Y up to 1, for many pairs of beta variables with whole-number shapes.

    X ~ Beta(a, N - a + 1) is at most rY when N trials, each passing one test with chance Y and another
    with chance r, give a or more double passes. So P(X <= rY) is a finite sum over j = a..N: the chance
    that the second test has its a-th pass at try j, times the chance that j or more trials pass the first.
    All the pairs' terms lie end to end in one array, which has at most one entry per trial.
    """

    def __init__(self, x: Ints, y: Ints) -> None:
        from scipy.special import gammaln  # slow to import

        log_factorial = gammaln(np.arange((x + y).sum(axis=0).max(initial=0) + 1) + 1.0)

        def log_orderings(one: Ints, other: Ints) -> Floats:
            return np.asarray(log_factorial[one + other] - log_factorial[one] - log_factorial[other])

        self.x, self.y = x, y
        self.lengths = np.maximum(x[1], 1)  # Beta(a, 0) is always 1; it gets one term, of weight zero
        self.starts = np.cumsum(self.lengths) - self.lengths
        failures = np.arange(self.lengths.sum()) - self._each(self.starts)
        passes = self._each(x[0]) + failures
        trials = x[0] + self.lengths - 1
        y_passes, y_failures = y[0] - 1, np.maximum(y[1] - 1, 0)
        beta_binomial = np.exp(
            log_orderings(passes, self._each(y_passes))
            + log_orderings(self._each(trials) - passes, self._each(y_failures))
            - self._each(log_orderings(trials, y_passes + y_failures + 1))
        )
        running = np.cumsum(beta_binomial)
        at_least = self._each(running[self.starts + self.lengths - 1]) - running + beta_binomial
        at_least[self._each(y[1] == 0)] = 1
        at_least[self._each(x[1] == 0)] = 0
        with np.errstate(divide="ignore"):
            self.log_weights = np.log(at_least) + log_orderings(failures, self._each(x[0] - 1))
        self.failures = failures.astype(np.float64)

    def cdf(self, log_ratio: Floats) -> Floats:
        return np.add.reduceat(self._terms(log_ratio), self.starts)

    def log_quantile(self, probability: Floats) -> Floats:
        """Newton's method on the probit of the distribution, which is nearly straight, inside a bracket."""
        from scipy.special import digamma, ndtri, polygamma

        target = ndtri(probability)
        (a, m), (b, n) = np.cumsum(self.x, axis=0), np.cumsum(self.y, axis=0)
        mean = digamma(a) - digamma(m) - digamma(b) + digamma(n)
        variance = polygamma(1, a) - polygamma(1, m) + polygamma(1, b) - polygamma(1, n)
        guess = mean + target * np.sqrt(variance)
        guess = np.where(guess < 0, guess, -np.sqrt(variance) / 10)
        low, high = np.full(len(guess), -40.0), np.zeros(len(guess))
        for _ in range(60):
            terms = self._terms(guess)
            cdf = np.add.reduceat(terms, self.starts)
            low, high = np.where(cdf < probability, guess, low), np.where(cdf < probability, high, guess)
            with np.errstate(all="ignore"):  # a step that is not finite falls back to bisection
                density = a * cdf - np.add.reduceat(terms * self.failures, self.starts) / np.expm1(-guess)
                probit = ndtri(cdf)
                step = (target - probit) * np.exp(-(probit**2) / 2) / (np.sqrt(2 * np.pi) * density)
            newton, previous = guess + step, guess
            guess = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
            if (np.abs(guess - previous) < 1e-7).all():
                break
        return np.asarray(guess)

    def _terms(self, log_ratio: Floats) -> Floats:
        log_failure = np.log(np.maximum(-np.expm1(log_ratio), 1e-300))
        exponent = (
            self._each(self.x[0] * log_ratio) + self.failures * self._each(log_failure) + self.log_weights
        )
        return np.asarray(np.exp(np.maximum(exponent, -700)))  # exp is slow where it underflows

    def _each(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """One value per pair, repeated for each of that pair's terms."""
        return np.repeat(values, self.lengths)
