"""Matches headings, test names and coded values against `synonyms.csv`."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ingest import dictionary

# Qualifiers that do not change which variable a heading names.
_STOP_WORDS = re.compile(
    r"admission|adm|baseline|bl|initial|first|on|at|of|has|hx|history|serum|plasma|level|value|count|yn|flag|v"
)
_LOINC = re.compile(r"(?<![\d-])\d{3,6}-\d(?!\d)")


@dataclass(frozen=True)
class VariableMatch:
    name: str
    unit: str | None = None
    is_exact: bool = True  # false if the heading has additional words
    other_meaning: str | None = None  # other meanings of the same abbreviation


@cache
def _load_synonym_rows(kind: str) -> dict[str, dict[str, str]]:
    with (files("ingest") / "drafting" / "synonyms.csv").open(encoding="utf-8") as stream:
        return {row["name"]: row for row in csv.DictReader(stream) if row["kind"] == kind}


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold().replace("%", " percent ").replace("μ", "u"))


def normalize_key(text: str) -> str:
    return "".join(split_words(text))


def list_synonyms(kind: str, name: str) -> list[str]:
    """Return the synonyms of `name`, most likely first."""
    return list(filter(None, _load_synonym_rows(kind).get(name, {}).get("synonyms", "").split("|")))


def list_role_synonyms() -> list[str]:
    return [synonym for role in _load_synonym_rows("role") for synonym in list_synonyms("role", role)]


def get_typical_value(name: str) -> float | None:
    """Return a typical value in hospital patients, in the dictionary's unit. It is used only to rank units."""
    typical = _load_synonym_rows("variable").get(name, {}).get("typical")
    return float(typical) if typical else None


@cache
def _index_variables() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in [*dictionary.get_variables(), *dictionary.get_aliases()]:
        codes = _load_synonym_rows("variable").get(name, {}).get("loinc", "").split("|")
        for lookup_key in [*map(normalize_key, [name, *list_synonyms("variable", name)]), *filter(None, codes)]:
            names.setdefault(lookup_key, []).append(name)
    return names


def match_variables(heading: str) -> list[VariableMatch]:
    """Return the variables that `heading` may name.

    `CRP (mg/L)`, `crp_mg_l`, `Baseline CRP` and `1988-5` all match crp; Ethnicity matches two.
    """
    known = _index_variables()
    if (code := _LOINC.search(heading)) and code[0] in known:
        return [VariableMatch(name) for name in known[code[0]]]
    parts = split_words(heading)
    for end in range(len(parts), 0, -1):
        stem = "".join(word for word in parts[:end] if not _STOP_WORDS.fullmatch(word))
        names = known.get("".join(parts[:end]), known.get(stem, []))
        other_meaning = next(iter(list_synonyms("ambiguous", stem)), None)
        stated = [
            VariableMatch(name, _find_suffix_unit(name, "".join(parts[end:])), True, other_meaning) for name in names
        ]
        if found := [match for match in stated if match.unit or end == len(parts)]:
            return found
    if len(parts) > 1 and parts[-1] in ("splits", "band", "group", "range"):
        return [VariableMatch(match.name, is_exact=False) for match in match_variables(" ".join(parts[:-1]))]
    if bracketed := re.fullmatch(r"([^(\[]+)[(\[]([^%]*)[)\]]\s*", heading):
        return [VariableMatch(match.name, is_exact=False) for match in match_variables(bracketed[1])]
    return []


def _find_suffix_unit(name: str, suffix: str) -> str | None:
    suffix = {"kilograms": "kg", "centimeters": "cm", "pounds": "lb"}.get(suffix, suffix).removeprefix("x")
    return next((unit for unit in dictionary.get_units(name) if suffix and normalize_key(unit) == suffix), None)


def match_level(vocabulary: str, text: str) -> str | None:
    """Return the level that `text` denotes: an empty string for unknown, and None if it is not recognised."""
    if (level := dictionary.find_level(vocabulary, text)) is not None:
        return level
    return _index_levels(vocabulary).get(normalize_key(text))


def is_unknown(text: str) -> bool:
    """Return whether `text` denotes an unknown value."""
    return normalize_key(text) in _index_levels("")


@cache
def _index_levels(vocabulary: str) -> dict[str, str]:
    names = [name for name in _load_synonym_rows("level") if name == "unknown" or name.startswith(f"{vocabulary}.")]
    return {
        normalize_key(synonym): name.partition(".")[2]
        for name in reversed(names)
        for synonym in list_synonyms("level", name)
    }
