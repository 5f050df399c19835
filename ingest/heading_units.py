"""Finds the unit that a file states for a column: in its heading, in a row below it, or in its type."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

from ingest import dictionary

DAYS_PER_UNIT = {
    **{"seconds": 1 / 86_400, "minutes": 1 / 1440, "hours": 1 / 24},
    **{"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25},
}
_BRACKETED = re.compile(r"\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\]")
# An amount per volume, mass or time, as `dictionary.normalize_unit` spells it.
_RATIO = re.compile(
    r"([kmunpf]?(g|mol|eq|kat|iu|u|l)|10\^\d+|cells)(/(\d*[dmu]?l|mm3|kg|s|min|h|day|1\.73m2|m2))+(feu|ddu|bun|urea)?"
)
_CONCENTRATION = re.compile(r"([kmunpf]?)(g|mol|eq|kat|iu|ui|u)/(100m|[dmu]?)l")
_EXPONENTS = {"k": 3, "": 0, "d": -1, "100m": -1, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
_MAX_UNIT_WORDS = 4
# `age_at_6_months` and `age_admission_day` name a time, whereas `survival_month` names a unit.
_BEFORE_TIME_POINT = re.compile(r"\d+|one|two|three|five|six|ten|twelve|at|after|within|before|first|last|past|per|of")
_BEFORE_SINGULAR_UNIT = re.compile(r"age|time|duration|survival|os|fu|followup|up|in|study|visit")


def is_unit(text: str) -> bool:
    """Return whether `text` is a unit of any variable. A single letter is not, because it may be a code."""
    key = dictionary.normalize_unit(text)
    return not _is_letter(text) and (key in DAYS_PER_UNIT or bool(_RATIO.fullmatch(key)) or key in _list_unit_keys())


def are_equivalent(unit: str, other: str) -> bool:
    """Return whether two units are numerically equal, such as pg/mL and ng/L, or IU/L and U/L."""

    def normalise(text: str) -> object:
        if not (parts := _CONCENTRATION.fullmatch(key := dictionary.normalize_unit(text))):
            return key
        return parts[2].replace("i", ""), _EXPONENTS[parts[1]] - _EXPONENTS[parts[3]]

    return normalise(unit) == normalise(other)


def find_heading_unit(heading: str, name: str) -> str | None:
    """Return the unit that `heading` states for `name`, verbatim: `CRP (mg/L)`, `Age, months`, `crp_mg_l`.

    It need not be valid for that variable; `match_unit` checks that.
    """
    heading = unicodedata.normalize("NFKC", heading) if re.search("[\uff01-\uff5e]", heading) else heading
    known = dictionary.get_variables().get(dictionary.resolve_alias(name))
    # In a heart rate's heading, "(min)" and "(HR)" are not units of time.
    is_duration = known is None or _is_time_unit(known.unit or "")
    for groups in reversed(_BRACKETED.findall(heading)):
        for part in ("".join(groups), *re.split(r"[,;]| in ", " " + "".join(groups))):
            if part.strip() == "min" and _find_time_unit(heading):  # the minimum
                continue
            if match_unit(name, part) or (is_duration if _is_time_unit(part) else is_unit(part)):
                return part.strip()
    words = re.split(r"[\s_,;]+|\.(?!\d)", re.sub(r"[()\[\]]", " ", heading).strip(" ._"))
    for start, stop in ((i, j) for i in range(1, len(words)) for j in range(len(words), i, -1)):
        text = " ".join(words[start:stop])
        if stop - start > _MAX_UNIT_WORDS or _is_time_unit(text):
            continue
        if "/" in text and is_unit(text):
            return text
        # A single letter, as in weight_g, is as often a visit or a group.
        if known and (not _is_letter(text) or (name == "temperature" and stop == len(words))) and text != "in":
            letters = dictionary.normalize_unit(text).replace("/", "")
            units = (
                unit
                for unit in dictionary.get_units(name)
                if dictionary.normalize_unit(unit).replace("/", "") == letters
            )
            if unit := next(units, None):
                return unit
    return _find_time_unit(heading) if is_duration else None


def _find_time_unit(heading: str) -> str | None:
    """Return the unit of time among the words of `heading`, if there is exactly one."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    units = {
        dictionary.normalize_unit(word)
        for before, word in zip(["in", *words], words, strict=False)
        if _is_time_unit(word) and not _is_letter(word) and word not in ("min", "second")
        if not _BEFORE_TIME_POINT.fullmatch(before)
        if f"{word}s" not in DAYS_PER_UNIT or _BEFORE_SINGULAR_UNIT.fullmatch(before)
    }
    # `age_day_0` and `Week 4 age` are ages at a visit.
    units -= {
        dictionary.normalize_unit(word) for word, after in pairwise(words) if f"{word}s" in units and after.isdigit()
    }
    return units.pop() if len(units) == 1 else None


def match_unit(name: str, raw_unit: str) -> list[str]:
    """Return the seeds' units of `name` that match `raw_unit`: several if it omits FEU or DDU, BUN or urea."""
    if not dictionary.is_known(name) or not dictionary.normalize_unit(raw_unit):
        return []
    if unit := dictionary.find_unit(name, raw_unit):
        return [unit]
    units = dictionary.get_units(name).items()
    same = [unit for spelling, unit in units if are_equivalent(spelling, raw_unit)]
    return same[:1] or [unit for spelling, unit in units if are_equivalent(spelling.split()[0], raw_unit)]


def resolve_unit(name: str, declared: str | None, stated: str) -> str | None:
    """Return the unit of `name`, given the study file's `declared` unit and the file's `stated` one."""
    conflict_error = ValueError(f"the file says that it is in '{stated}', but the study file says '{declared}'")
    if declared and not (is_unit(stated) or match_unit(name, stated)):  # such as a word in another language
        return declared
    if not dictionary.is_known(name):
        if declared and is_unit(declared) and not are_equivalent(declared, stated):
            raise conflict_error
        return declared or (stated if is_unit(stated) else None)
    if not dictionary.get_units(name):
        return declared
    candidates, conversions = match_unit(name, stated), dictionary.get_conversions(dictionary.resolve_alias(name))
    if declared is None:
        if len(candidates) != 1:
            raise ValueError(
                f"the file says that it is in '{stated}', which is not one of the units of {name}, or could be more "
                f"than one ({', '.join(dictionary.get_units(name))})"
            )
        # Columns of fractions often have a percent sign in the heading, so it does not determine the unit.
        return (
            None
            if candidates[0] == dictionary.get_variables()[dictionary.resolve_alias(name)].unit == "%"
            else candidates[0]
        )
    # A percentage read as a fraction is out of range, so the range check detects that mistake.
    if (declared, candidates) != ("fraction", ["%"]) and conversions[declared] not in map(conversions.get, candidates):
        raise conflict_error
    return declared


def get_days_per_unit(stated: str | None, default: float = 1.0) -> float:
    """Return the number of days in the `stated` unit of time, or `default` if it is not a unit of time."""
    return DAYS_PER_UNIT.get(dictionary.normalize_unit(stated or ""), default)


def _is_time_unit(text: str) -> bool:
    return dictionary.normalize_unit(text) in DAYS_PER_UNIT


def _is_letter(text: str) -> bool:
    return len(text.strip()) == 1 and text.strip().isalpha()


@cache
def _list_unit_keys() -> set[str]:
    units = {row["unit"] for seed in ("variables", "units") for row in dictionary.read_seed(seed)}
    # These are also ordinary words, which do not imply a unit.
    return set(map(dictionary.normalize_unit, units - {"", "points", "count", "ratio"}))
