"""Parses the bands, conditions and terms of model and study files: `(8, 11]`, `age >= 65`, `who_score & age >= ?`."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise, product

_NUMBER = r"\s*(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)\s*"
_ONE_SIDED = re.compile(rf"\s*(<=|>=|<|>|=){_NUMBER}")
_TWO_SIDED = re.compile(rf"\s*([\[(]){_NUMBER},{_NUMBER}([\])])\s*")
_COMPARISON = re.compile(r"\s*(not\s+)?(\w+)\s*((?:<=|>=|<|>|=).+)?")
OPEN_CUTOFF = "?"


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    has_low: bool
    has_high: bool


def parse_interval(text: str) -> Interval:
    if match := _ONE_SIDED.fullmatch(text):
        sign, bound = match[1], float(match[2])
        low = -math.inf if "<" in sign else bound
        high = math.inf if ">" in sign else bound
        return Interval(low, high, has_low=sign in (">=", "="), has_high=sign in ("<=", "="))
    if (match := _TWO_SIDED.fullmatch(text)) and float(match[2]) < float(match[3]):
        return Interval(float(match[2]), float(match[3]), has_low=match[1] == "[", has_high=match[4] == "]")
    raise ValueError(f"'{text}' is not a band; write it like '<=8', '(8, 11]' or '>11'")


def check_partition(bands: Iterable[str]) -> None:
    """Raise ValueError unless every number falls in exactly one of `bands`."""
    ordered = sorted(((parse_interval(b), b) for b in bands), key=lambda pair: (pair[0].low, not pair[0].has_low))
    if ordered[0][0].low > -math.inf:
        raise ValueError(f"no band holds values below '{ordered[0][1]}'")
    for (lower, lower_text), (upper, upper_text) in pairwise(ordered):
        n_inclusive = lower.has_high + upper.has_low
        if lower.high > upper.low or (lower.high == upper.low and n_inclusive == 2):
            raise ValueError(f"the bands '{lower_text}' and '{upper_text}' overlap")
        if lower.high < upper.low or n_inclusive == 0:
            raise ValueError(f"there is a gap between the bands '{lower_text}' and '{upper_text}'")
    if ordered[-1][0].high < math.inf:
        raise ValueError(f"no band holds values above '{ordered[-1][1]}'")


@dataclass(frozen=True)
class Predicate:
    """`diabetes`, `not diabetes`, `sex = male` or `age >= 65`."""

    input: str
    test: str | None
    is_negated: bool

    @property
    def level(self) -> str:
        return (self.test or "")[1:].strip()


def parse_predicate(text: str) -> Predicate:
    if not (match := _COMPARISON.fullmatch(text)):
        raise ValueError(f"'{text}' is not a condition; write it like 'age >= 65', 'sex = male' or 'not diabetes'")
    return Predicate(match[2], match[3], is_negated=bool(match[1]))


def parse_factors(term: str) -> list[Predicate]:
    """Return the factors of `term`, which `&` separates."""
    factors = [parse_predicate(part.strip()) for part in term.split("&")]
    for factor in factors:
        if factor.test and not factor.test.startswith("="):
            parse_interval(factor.test.replace(OPEN_CUTOFF, "0"))
    return factors


def list_variables(terms: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(factor.input for term in terms for factor in parse_factors(term)))


def list_open_variables(terms: Iterable[str]) -> list[str]:
    """Return the variables of `terms` whose cut-off is OPEN_CUTOFF, for cross-validation to choose."""
    parts = (part for term in terms for part in term.split("&"))
    return list_variables(part for part in parts if OPEN_CUTOFF in part)


@dataclass(frozen=True)
class CandidateTermSet:
    family: str  # the name in the study file, which its variants with other cut-offs share
    terms: tuple[str, ...]


def expand_cutoffs(
    term_sets: Mapping[str, list[str]], cutoffs: Mapping[str, list[float]]
) -> dict[str, CandidateTermSet]:
    """Return a candidate for each combination of `cutoffs`, named like `basic (age 67)` where there are several."""
    candidates = {}
    for family, terms in term_sets.items():
        names = list_open_variables(terms)
        for values in product(*(cutoffs[name] for name in names)):
            chosen = {name: f"{value:.12g}" for name, value in zip(names, values, strict=True)}
            label = ", ".join(f"{name} {text}" for name, text in chosen.items() if len(cutoffs[name]) > 1)
            filled = dict.fromkeys(_substitute_cutoffs(term, chosen) for term in terms)
            candidates[f"{family} ({label})" if label else family] = CandidateTermSet(family, tuple(filled))
    return candidates


def _substitute_cutoffs(term: str, cutoffs: Mapping[str, str]) -> str:
    parts = zip(term.split("&"), parse_factors(term), strict=True)
    return " & ".join(text.strip().replace(OPEN_CUTOFF, cutoffs.get(factor.input, "")) for text, factor in parts)
