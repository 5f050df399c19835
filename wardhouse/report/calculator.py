"""Builds the calculator's data: each model's expressions, and each input's type, range, units and levels."""

from collections.abc import Iterator
from typing import Any

from ingest import dictionary
from py_models.model.compiler import CONVERSION_DECIMALS
from py_models.model.expressions import Expression
from py_models.model.model import Input, Model
from wardhouse.report.masked_warehouse import MaskedWarehouse, Row, drop_nulls

_STATUS_NOTES = {
    "confirmed": "Its parameters were confirmed.",
    "single_source": "Its parameters come from a single source.",
    "unconfirmed": "Its parameters could not be confirmed.",
    "user_supplied": "It was supplied with this study.",
    "fitted": "It was fitted in this study.",
}
_UNUSED_EXPRESSIONS = ("components", "bases", "uncorrected_risk", "benefit_group")


def build_calculator_data(warehouse: MaskedWarehouse) -> Row:
    """Describe each model that has a score function, with fitted models first."""
    rows = sorted(
        drop_nulls(warehouse.get_rows("model_catalog"), "score_function"), key=lambda row: row["origin"] != "fitted"
    )
    by_key = {(row["analysis"], row["model"]): row for row in rows}
    models = []
    for row in rows:
        model = Model.model_validate_json(row["definition"])
        fallback_name = model.benefit and model.benefit.fallback
        fallback_row = by_key.get((row["analysis"], fallback_name)) or by_key.get((None, fallback_name))
        fallback = Model.model_validate_json(fallback_row["definition"]) if fallback_row else None
        trees = model.compile(fallback, with_ranges=False)
        models.append(
            {
                **{key: row[key] for key in ("model", "title", "citation", "outcome", "output", "notes", "lacks")},
                **{key: row[key] for key in ("analysis", "score_function", "is_synthetic")},
                "status": _STATUS_NOTES.get(row["status"], ""),
                "is_benefit": model.benefit is not None,
                "fallback": fallback_row["score_function"] if fallback_row else None,
                "inputs": [_describe_input(warehouse, model, *pair) for pair in model.get_variables().items()],
                "expressions": {name: _to_json(trees[name]) for name in trees if name not in _UNUSED_EXPRESSIONS},
            }
        )
    return {"models": models, "decimals": CONVERSION_DECIMALS}


def _to_json(tree: Expression | dict[Any, Any]) -> Any:
    """Return `tree` as nested lists. A lookup table becomes a list of pairs, because JSON's keys are always text."""
    if isinstance(tree, dict):
        return {"pairs": list(tree.items())}
    return [_to_json(part) for part in tree] if isinstance(tree, tuple) else tree


def _describe_input(warehouse: MaskedWarehouse, model: Model, name: str, declared: Input) -> Row:
    entry, fill_value = warehouse.dictionary.get(name, {}), declared.fill_value
    levels = (
        {*dictionary.list_levels(name), *_iter_levels(model, name), fill_value}
        if declared.type == "category"
        else set()
    )
    return {
        **{key: entry.get(key) for key in ("description", "lowest", "highest")},
        "name": name,
        "type": declared.type,
        "assumed": fill_value,
        "units": _list_units(name, entry.get("unit") or declared.unit or ""),
        "levels": sorted(map(str, levels - {None, ""})),
    }


def _iter_levels(model: Model, name: str) -> Iterator[str]:
    for term in model.terms.values():
        yield from (level for variable, _, levels in term.iter_input_uses() if variable == name for level in levels)
    for declared in model.inputs.values():
        if declared.nested_model:
            yield from _iter_levels(declared.nested_model, name)


def _list_units(name: str, stored_unit: str) -> list[Row]:
    """Return `stored_unit`, then one choice for each other conversion of variable `name`."""
    unit_aliases = {(1.0, 0.0): [stored_unit]}
    for unit, conversion in dictionary.get_conversions(name).items() if name in dictionary.get_variables() else ():
        if unit != stored_unit:
            unit_aliases.setdefault(conversion, []).append(unit)
    return [
        {"label": " or ".join([first, *[unit for unit in rest if "/" in unit][:1]]), "factor": factor, "shift": shift}
        for (factor, shift), (first, *rest) in unit_aliases.items()
    ]
