"""Reads the names that the dbt seeds define, so that a study file can be validated before dbt runs."""

import csv
import re
import unicodedata
from functools import cache
from importlib.resources import files

from ingest.errors import check_known
from py_models.cohort import Variable

Conversion = tuple[float, float]

_UNIT_WORDS = {
    "seconds": "secs?|second",
    "minutes": "mins?|minute|minuten|minutos",
    "hours": "hr?s?|hour|stunden|heures|horas|小时|時間",
    "days": "d|day|tagen?|jours|d[ií]as|giorni|dagen|天|日",
    "weeks": "wks?|week|wochen|semaines|semanas|settimane|weken|周|週",
    "months": "mos?|mths?|month|monaten?|mois|meses|mesi|maanden|个?月",
    "years": "y|yrs?|year|jahren?|ans|années|a[nñ]os|anni|jaar|[岁歳年]",
    **{"%": "percent|pct", "mg/dl": "mg%", "g/dl": "g%"},
    **{"kg": "kgs|kilograms?", "g": "grams?", "lb": "pounds?", "cm": "centimet(er|re)s?", "m": "met(er|re)s?"},
}
_DENOMINATORS = {"s": "sec|second", "min": "minute", "h": "hr|hour", "day": "d|24(h|hr|hrs|hours)", "l": "lit(er|re)"}


@cache
def read_seed(name: str) -> list[dict[str, str]]:
    with (files("dbt_project") / "seeds" / f"{name}.csv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@cache
def get_variables() -> dict[str, Variable]:
    return {row["variable"]: Variable(row["type"], row["unit"] or None) for row in read_seed("variables")}  # type: ignore[arg-type]


@cache
def get_aliases() -> dict[str, str]:
    return {row["alias"]: row["variable"] for row in read_seed("variable_aliases")}


def resolve_alias(name: str) -> str:
    """Return the variable that the alias `name` refers to, or `name` if it is not an alias."""
    return get_aliases().get(name, name)


def is_known(name: str) -> bool:
    return resolve_alias(name) in get_variables()


def needs_unit(name: str) -> bool:
    return any(row["variable"] == resolve_alias(name) and row["needs_unit"] == "true" for row in read_seed("variables"))


def get_conversions(variable: str) -> dict[str, Conversion]:
    """Return each unit's factor and offset for conversion to the dictionary's unit of `variable`."""
    others = {
        r["unit"]: (float(r["factor"]), float(r["shift"])) for r in read_seed("units") if r["variable"] == variable
    }
    base_unit = get_variables()[variable].unit
    return ({base_unit: (1.0, 0.0)} if base_unit else {}) | others


def get_units(name: str) -> dict[str, str]:
    """Return the valid units of the variable or alias `name`, each mapped to its name in the seeds."""
    if name in get_aliases():
        return {row["unit"]: row["stands_for_unit"] for row in read_seed("variable_aliases") if row["alias"] == name}
    return {unit: unit for unit in get_conversions(name)}


def find_unit(name: str, raw_text: str) -> str | None:
    return next(
        (unit for unit_name, unit in get_units(name).items() if normalize_unit(unit_name) == normalize_unit(raw_text)),
        None,
    )


def check_unit(name: str, raw_text: str) -> str:
    if unit := find_unit(name, raw_text):
        return unit
    if not get_units(name):
        raise ValueError(f"{name} has no unit")
    raise ValueError(
        f"'{raw_text}' is not a unit of {name}, or could be more than one. Use: {', '.join(get_units(name))}"
    )


def normalize_unit(raw_text: str) -> str:
    """Return the canonical spelling of a unit: `x10⁹/l` equals `10^9/L`, and `°C` equals `C`."""
    text = re.sub(r"10([³⁶⁹])", r"10^\1", raw_text).replace("º", "°")
    text = unicodedata.normalize("NFKC", text).lower().replace("μ", "u").replace("mc", "u")
    text = re.sub(r"[\s°()\[\]{}_]|deg(rees)?", "", re.sub(r"\bper\b", "/", text))
    text = next((name for name, pattern in _UNIT_WORDS.items() if re.fullmatch(pattern, text)), text)
    for name, pattern in _DENOMINATORS.items():
        text = re.sub(f"/({pattern})(?=/|$)", f"/{name}", text)
    return re.sub(r"^[x\u00d7*]?10(\^|\*\*?|e)", "10^", text).replace("m^", "m")


def list_levels(vocabulary: str) -> list[str]:
    return list(
        dict.fromkeys(r["level"] for r in read_seed("spellings") if r["vocabulary"] == vocabulary and r["level"])
    )


def find_level(vocabulary: str, raw_text: str) -> str | None:
    spelling = re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", raw_text.strip().lower())
    rows = read_seed("spellings")
    return next((r["level"] for r in rows if (r["vocabulary"], r["spelling"]) == (vocabulary, spelling)), None)


def check_level(vocabulary: str, raw_text: str) -> None:
    if list_levels(vocabulary) and find_level(vocabulary, raw_text) is None:
        check_known(f"{vocabulary} level", raw_text, list_levels(vocabulary))
