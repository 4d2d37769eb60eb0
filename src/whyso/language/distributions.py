"""The distributions that a quantity can have. SciPy is imported when a formula first needs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from importlib import import_module
from math import log, pi
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whyso.language.builtins.entry import Builtin, Signature
from whyso.language.builtins.smt import Formula, Smt
from whyso.language.errors import Undefined
from whyso.language.types import NUMBER, shown

Floats: TypeAlias = NDArray[np.float64]
Function: TypeAlias = Callable[..., Any]
LOG_ROOT_TAU = log(2 * pi) / 2


class _Special:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("scipy.special"), name)


special = _Special()


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    """A kind of distribution. Its methods take arrays that broadcast, with the parameters last.

    Where the parameters leave no spread, as an sd of 0 does, the quantity is its mean. The methods see to
    that, and to values outside the support, so the formulas need not.
    """

    name: str
    parameters: tuple[str, ...]
    _: KW_ONLY
    demand: str
    """What `admits` tests, in words."""
    admits: Function
    """Of the parameters from `first_limited` on."""
    admits_formula: str
    """The same test in SMT-LIB."""
    first_limited: int = 0
    is_count: bool = False
    """Its values are whole numbers, so its density is a probability."""
    support: Function
    """The least and the greatest value."""
    moments: Function
    """The mean and the standard deviation."""
    log_pdf: Function
    lower_tail: Function
    upper_tail: Function
    inverse: Function
    upper_inverse: Function | None = None
    """The value with this chance of more. A count has none."""

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    def described(self, *parameters: str) -> str:
        """`normal with mean 8 and sd 2`."""
        *first, last = (f"{name} {text}" for name, text in zip(self.parameters, parameters, strict=True))
        return f"{self.name} with {', '.join(first)}{' and ' * bool(first)}{last}"

    def mean(self, *parameters: ArrayLike) -> Floats:
        return _computed(lambda *given: self.moments(*given)[0], *parameters)

    def sd(self, *parameters: ArrayLike) -> Floats:
        return _computed(lambda *given: self.moments(*given)[1], *parameters)

    def log_density(self, x: ArrayLike, *parameters: ArrayLike) -> Floats:
        """For a count or a constant, the log of the probability."""
        x, (low, high) = np.asarray(x, np.float64), self.support(*parameters)
        if self.name == "normal" and np.all(np.greater(parameters[1], 0)):
            return _computed(self.log_pdf, x, *parameters)
        is_inside = (x >= low) & (x <= high) & (not self.is_count or x == np.floor(x))
        spread = np.where(is_inside, _computed(self.log_pdf, x, *parameters), -np.inf)
        constant = np.where(x == self.mean(*parameters), 0, -np.inf)
        return np.where(self.sd(*parameters) == 0, constant, spread)

    def cdf(self, x: ArrayLike, *parameters: ArrayLike) -> Floats:
        """The chance of at most x."""
        return self._tail(self.lower_tail, 1.0, x, parameters)

    def sf(self, x: ArrayLike, *parameters: ArrayLike) -> Floats:
        """The chance of more than x, which keeps its digits where `1 - cdf` would be 0."""
        return self._tail(self.upper_tail, 0.0, x, parameters)

    def quantile(self, level: ArrayLike, *parameters: ArrayLike) -> Floats:
        """The least value whose `cdf` reaches a level that is strictly between 0 and 1."""
        level, found = np.asarray(level), _computed(self.inverse, level, *parameters)
        if self.is_count:
            # The formula inverts a smooth cdf, so rounding can leave it one out.
            found = np.maximum(np.ceil(np.nan_to_num(found)), 0)
            found = found - (self.cdf(found - 1, *parameters) >= level)
            found = found + (self.cdf(found, *parameters) < level)
        return np.where(self.sd(*parameters) == 0, self.mean(*parameters), found)

    def _tail(self, tail: Function, at_top: float, x: ArrayLike, parameters: tuple[ArrayLike, ...]) -> Floats:
        x, (low, high) = np.floor(x) if self.is_count else np.asarray(x), self.support(*parameters)
        is_constant, mean = self.sd(*parameters) == 0, self.mean(*parameters)
        inside = np.where(x < np.where(is_constant, mean, low), 1 - at_top, _computed(tail, x, *parameters))
        return np.where(x >= np.where(is_constant, mean, high), at_top, inside)

    @cached_property
    def check(self) -> Builtin:
        """Takes the parameters from `first_limited` on. It gives the last, and is undefined unless valid."""
        names = self.parameters[self.first_limited :]

        def meaning(*limited: float) -> float:
            if not self.admits(*limited):
                found = ", ".join(f"{name} = {shown(x)}" for name, x in zip(names, limited, strict=True))
                raise Undefined(f"{self.usage} needs {self.demand}, but has {found}")
            return limited[-1]

        def array(*limited: Floats) -> Floats:
            return np.where(self.admits(*limited), limited[-1], np.nan)

        def formula(smt: Smt, *limited: Formula) -> Formula:
            smt.require(self.admits_formula.format(*limited))
            return limited[-1]

        signature = Signature((NUMBER,) * len(names), NUMBER)
        return Builtin(
            f"valid {self.name}", signature, meaning, array=array, marks_undefined=True, formula=formula
        )

    def __repr__(self) -> str:
        return f"<distribution {self.name}>"


def _computed(formula: Function, *operands: ArrayLike) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(formula(*(np.asarray(each, np.float64) for each in operands)), np.float64)


def _normal_log_pdf(x: Floats, mean: Floats, sd: Floats) -> Any:
    logs = np.subtract(x, mean, out=np.empty(np.broadcast(x, mean, sd).shape))
    logs /= sd
    logs *= logs
    logs *= -0.5
    logs -= np.log(sd) + LOG_ROOT_TAU
    return logs


def _lognormal_moments(mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
    middle = np.exp(mean + sd**2 / 2)
    return middle, middle * np.sqrt(np.expm1(sd**2))


def _triangular_log_pdf(x: Floats, low: Floats, mode: Floats, high: Floats) -> Any:
    height = np.where(x < mode, (x - low) / (mode - low), np.where(x > mode, (high - x) / (high - mode), 1))
    return np.log(2 * height / (high - low))


def _triangular_cdf(x: Floats, low: Floats, mode: Floats, high: Floats) -> Floats:
    rising, falling = (x - low) ** 2 / (mode - low), (high - x) ** 2 / (high - mode)
    is_falling = (x > mode) | (mode == low)
    return np.where(is_falling, 1 - falling / (high - low), rising / (high - low))


def _triangular_quantile(level: Floats, low: Floats, mode: Floats, high: Floats) -> Floats:
    rising = low + np.sqrt(level * (high - low) * (mode - low))
    falling = high - np.sqrt((1 - level) * (high - low) * (high - mode))
    return np.where(level * (high - low) <= mode - low, rising, falling)


def _weibull_moments(shape: Floats, scale: Floats) -> tuple[Floats, Floats]:
    first, second = special.gammaln(1 + 1 / shape), special.gammaln(1 + 2 / shape)
    # For a large shape the difference cancels. Its series has the terms zeta(k) (2^k - 2) / k / (-shape)^k.
    series = (pi**2 / 6 - (2 * special.zeta(3) - 7 * pi**4 / 180 / shape) / shape) / shape**2
    spread = np.sqrt(np.expm1(np.where(shape > 3000, series, second - 2 * first)))
    return scale * np.exp(first), scale * np.exp(first) * spread


def _binomial_log_pmf(k: Floats, n: Floats, p: Floats) -> Any:
    ways = -np.log1p(n) - special.betaln(n - k + 1, k + 1)
    return ways + special.xlogy(k, p) + special.xlog1py(n - k, -p)


_BOTH_POSITIVE: dict[str, Any] = {
    "admits": lambda a, b: (a > 0) & (b > 0),
    "admits_formula": "(and (> {} 0.0) (> {} 0.0))",
}
_SD: dict[str, Any] = {"admits": lambda sd: sd >= 0, "admits_formula": "(>= {} 0.0)", "first_limited": 1}

FAMILIES = {
    family.name: family
    for family in (
        Family(
            "normal",
            ("mean", "sd"),
            demand="an sd of 0 or more",
            **_SD,
            support=lambda *_: (-np.inf, np.inf),
            moments=lambda mean, sd: (mean, sd),
            log_pdf=_normal_log_pdf,
            lower_tail=lambda x, mean, sd: special.ndtr((x - mean) / sd),
            upper_tail=lambda x, mean, sd: special.ndtr((mean - x) / sd),
            inverse=lambda level, mean, sd: mean + sd * special.ndtri(level),
            upper_inverse=lambda tail, mean, sd: mean - sd * special.ndtri(tail),
        ),
        Family(
            "lognormal",
            ("mean of the log", "sd of the log"),
            demand="an sd of 0 or more",
            **_SD,
            support=lambda *_: (np.finfo(np.float64).smallest_subnormal, np.inf),
            moments=_lognormal_moments,
            log_pdf=lambda x, mean, sd: _normal_log_pdf(np.log(x), mean, sd) - np.log(x),
            lower_tail=lambda x, mean, sd: special.ndtr((np.log(x) - mean) / sd),
            upper_tail=lambda x, mean, sd: special.ndtr((mean - np.log(x)) / sd),
            inverse=lambda level, mean, sd: np.exp(mean + sd * special.ndtri(level)),
            upper_inverse=lambda tail, mean, sd: np.exp(mean - sd * special.ndtri(tail)),
        ),
        Family(
            "uniform",
            ("low", "high"),
            demand="low <= high",
            admits=lambda low, high: low <= high,
            admits_formula="(<= {} {})",
            support=lambda low, high: (low, high),
            moments=lambda low, high: ((low + high) / 2, (high - low) / 12**0.5),
            log_pdf=lambda x, low, high: -np.log(high - low),
            lower_tail=lambda x, low, high: (x - low) / (high - low),
            upper_tail=lambda x, low, high: (high - x) / (high - low),
            inverse=lambda level, low, high: low + level * (high - low),
            upper_inverse=lambda tail, low, high: high - tail * (high - low),
        ),
        Family(
            "triangular",
            ("low", "mode", "high"),
            demand="low <= mode <= high",
            admits=lambda low, mode, high: (low <= mode) & (mode <= high),
            admits_formula="(<= {} {} {})",
            support=lambda low, mode, high: (low, high),
            moments=lambda low, mode, high: (
                low + (mode - low + high - low) / 3,
                np.sqrt((mode - low) ** 2 + (high - mode) ** 2 + (high - low) ** 2) / 6,
            ),
            log_pdf=_triangular_log_pdf,
            lower_tail=_triangular_cdf,
            upper_tail=lambda x, low, mode, high: _triangular_cdf(-x, -high, -mode, -low),
            inverse=_triangular_quantile,
            upper_inverse=lambda tail, low, mode, high: -_triangular_quantile(tail, -high, -mode, -low),
        ),
        Family(
            "exponential",
            ("rate",),
            demand="a rate above 0",
            admits=lambda rate: rate > 0,
            admits_formula="(> {} 0.0)",
            support=lambda *_: (0, np.inf),
            moments=lambda rate: (1 / rate, 1 / rate),
            log_pdf=lambda x, rate: np.log(rate) - rate * x,
            lower_tail=lambda x, rate: -np.expm1(-rate * x),
            upper_tail=lambda x, rate: np.exp(-rate * x),
            inverse=lambda level, rate: -np.log1p(-level) / rate,
            upper_inverse=lambda tail, rate: -np.log(tail) / rate,
        ),
        Family(
            "weibull",
            ("shape", "scale"),
            demand="a shape and a scale above 0",
            **_BOTH_POSITIVE,
            support=lambda *_: (0, np.inf),
            moments=_weibull_moments,
            log_pdf=lambda x, shape, scale: (
                np.log(shape / scale) + special.xlogy(shape - 1, x / scale) - (x / scale) ** shape
            ),
            lower_tail=lambda x, shape, scale: -np.expm1(-((x / scale) ** shape)),
            upper_tail=lambda x, shape, scale: np.exp(-((x / scale) ** shape)),
            inverse=lambda level, shape, scale: scale * (-np.log1p(-level)) ** (1 / shape),
            upper_inverse=lambda tail, shape, scale: scale * (-np.log(tail)) ** (1 / shape),
        ),
        Family(
            "gamma",
            ("shape", "scale"),
            demand="a shape and a scale above 0",
            **_BOTH_POSITIVE,
            support=lambda *_: (0, np.inf),
            moments=lambda shape, scale: (shape * scale, np.sqrt(shape) * scale),
            log_pdf=lambda x, shape, scale: (
                special.xlogy(shape - 1, x / scale) - x / scale - special.gammaln(shape) - np.log(scale)
            ),
            lower_tail=lambda x, shape, scale: special.gammainc(shape, x / scale),
            upper_tail=lambda x, shape, scale: special.gammaincc(shape, x / scale),
            inverse=lambda level, shape, scale: scale * special.gammaincinv(shape, level),
            upper_inverse=lambda tail, shape, scale: scale * special.gammainccinv(shape, tail),
        ),
        Family(
            "beta",
            ("a", "b"),
            demand="a and b above 0",
            **_BOTH_POSITIVE,
            support=lambda *_: (0, 1),
            moments=lambda a, b: (a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)),
            log_pdf=lambda x, a, b: (
                special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
            ),
            lower_tail=lambda x, a, b: special.betainc(a, b, x),
            upper_tail=lambda x, a, b: special.betaincc(a, b, x),
            inverse=lambda level, a, b: special.betaincinv(a, b, level),
            upper_inverse=lambda tail, a, b: special.betainccinv(a, b, tail),
        ),
        Family(
            "poisson",
            ("rate",),
            demand="a rate of 0 or more",
            admits=lambda rate: rate >= 0,
            admits_formula="(>= {} 0.0)",
            is_count=True,
            support=lambda *_: (0, np.inf),
            moments=lambda rate: (rate, np.sqrt(rate)),
            log_pdf=lambda k, rate: special.xlogy(k, rate) - rate - special.gammaln(k + 1),
            lower_tail=lambda k, rate: special.gammaincc(k + 1, rate),
            upper_tail=lambda k, rate: special.gammainc(k + 1, rate),
            inverse=lambda level, rate: special.pdtrik(level, rate),
        ),
        Family(
            "binomial",
            ("n", "p"),
            demand="a whole n of 0 or more, and a p from 0 to 1",
            admits=lambda n, p: (n >= 0) & (n % 1 == 0) & (p >= 0) & (p <= 1),
            admits_formula="(and (>= {0} 0.0) (is_int {0}) (<= 0.0 {1} 1.0))",
            is_count=True,
            support=lambda n, p: (0, n),
            moments=lambda n, p: (n * p, np.sqrt(n * p * (1 - p))),
            log_pdf=_binomial_log_pmf,
            lower_tail=lambda k, n, p: special.betaincc(k + 1, n - k, p),
            upper_tail=lambda k, n, p: special.betainc(k + 1, n - k, p),
            inverse=lambda level, n, p: special.bdtrik(level, n, p),
        ),
    )
}
