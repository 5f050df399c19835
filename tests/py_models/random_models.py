"""Seeded random models, and patients at their boundaries, for comparing the back ends of the model compiler."""

import duckdb
import numpy as np
import polars as pl

from py_models.cohort import Cohort, Variable
from py_models.model.model import Model
from py_models.model.sql import format_literal

CUTOFFS = [-1.0, 0.0, 1.0, 2.5, 4.0]
LEVELS = ["a", "b", "it's c"]
DATA_TYPES = {"number": pl.Float64, "boolean": pl.Boolean, "category": pl.String}


def generate_model(rng, *, is_nested=False):
    """Return a Model that draws on every form of input, term and output."""

    def choose(*options):
        return options[rng.integers(len(options))]

    def generate_condition(depth):
        if depth and rng.random() < 0.4:
            return {choose("any", "all"): [generate_condition(depth - 1) for _ in range(choose(1, 2, 3))]}
        comparison = f"{choose(*numbers)} {choose('<', '<=', '=', '>', '>=')} {choose(*CUTOFFS)}"
        return choose("", "not ") + choose(comparison, comparison, "flag", f"kind = {choose(*LEVELS)}")

    def generate_term(depth):
        number, (low, high) = choose(*numbers), sorted(rng.choice(CUTOFFS, 2, replace=False))
        limits = {"at_least": choose(None, low), "at_most": choose(None, high), "center": choose(0, 1.5), "scale": 2}
        forms = [
            {"linear": choose(number, "flag")},
            {"linear": number, "transform": choose(None, "ln", "log10", "log10_1p", "sqrt"), **limits},
            {"spline": number, "slope": rng.normal(), "cubes": {low: rng.normal() / 50, high: rng.normal() / 50}},
            {"band": choose(number, numbers), "points": {f"<={low}": 0, f"({low}, {high})": 1, f">={high}": 3}},
            {"category": "kind", "points": {level: rng.normal() for level in LEVELS}, "unscored": {"z": "it is z"}},
            {"when": generate_condition(2)},
        ]
        if depth:
            rules = [{"when": generate_condition(1), "then": choose(2, generate_term(depth - 1))} for _ in range(2)]
            forms.append({"rules": rules, "otherwise": choose(0, generate_term(depth - 1))})
            forms.append({"interaction": [generate_term(depth - 1) for _ in range(choose(2, 3))]})
        return choose(*forms) | {"coefficient": choose(1, rng.normal())}

    second_unit = {"unit": "other", "step": 0.25, "cutoffs": {2.5: 6.5}}
    inputs = {
        "x": {"if_missing": choose(None, 1.0, 3.0)},
        "y": {"if_missing": choose(None, 0.5), "factor": 2, "offset": 1, "cutoffs_in": choose(None, second_unit)},
        "flag": {"type": "boolean", "if_missing": choose(None, True, False)},
        "kind": {"type": "category", "if_missing": choose(None, "b")},
    }
    if not is_nested and rng.random() < 0.3:
        inputs["inner"] = {"score_of": generate_model(rng, is_nested=True)}
    numbers = [name for name in inputs if name not in ("flag", "kind")]
    link = {"intercept": 0.2, "slope": -0.3, "cubes": choose({}, {0: 0.01, 1: -0.01})}
    benefit = choose(link, {"benefit_from": 1}) | choose({}, {"b2_from": 0, "b1_from": 3})
    output = choose(
        {"output": "logit", "intercept": choose(-1, "unknown"), "prevalence_offset": choose(0, -0.7)},
        {"output": "points", "risk_by_score": {0: 0.1, 1: 0.2, 3: 0.5}},
        {"output": "points", "risk_equation": {"intercept": -1, "score": 0.3, "log1p_score": choose(0, 0.5)}},
        {"output": "index", "benefit": benefit},
    )
    terms = {f"term {index}": generate_term(1) for index in range(choose(1, 1, 2, 4))}
    return Model.model_validate({"title": "Random", "inputs": inputs, "terms": terms, **output})


def generate_cohort(rng, models, patient_count=300):
    """Return patients at and next to each constant of `models`, with missing values, ranges and unseen levels."""
    variables = {name: Variable(each.type) for model in models for name, each in model.get_variables().items()}
    constants = [each for model in models for each in _list_constants(model.compile())]
    numbers = sorted({value for _, value in constants if isinstance(value, int | float)})
    columns, ranges = {}, {}
    for name, variable in variables.items():
        own = [value for names, value in constants if names == {name}]
        if variable.type == "number":
            cutoffs = np.array([value for value in own if isinstance(value, int | float)] or numbers, dtype=float)
            choices = np.concatenate([cutoffs, cutoffs - 1e-9, cutoffs + 1e-9, cutoffs * rng.uniform(0.5, 1.5), [0]])
            bounds = np.sort(rng.choice([*choices, -np.inf, np.inf], (patient_count, 2)))
        elif variable.type == "category":
            choices = sorted({"unseen", "z", *(value for value in own if isinstance(value, str))})
        else:
            choices = [False, True]
        is_missing = rng.random(patient_count) < 0.5 / len(variables)
        column = pl.Series(rng.choice(choices, patient_count), dtype=DATA_TYPES[variable.type])
        columns[name] = column.scatter(np.flatnonzero(is_missing), None)
        if variable.type == "number":
            has_range = is_missing & (rng.random(patient_count) < 0.7) & (bounds[:, 0] < bounds[:, 1])
            ranges[name] = np.where(has_range[:, None], bounds, np.nan)
    return Cohort("random", pl.DataFrame(columns), variables, {}, ranges)


def _list_constants(trees):
    """Return each constant operand in `trees`, with the names of the columns that its operator reads."""
    constants = []

    def visit(tree):
        if tree[0] in ("column", "low", "high"):
            return {tree[1]}
        names = set().union(*(visit(operand) for operand in tree[1:] if isinstance(operand, tuple)))
        for operand in tree[1:]:
            constants.extend((names, value) for value in (operand if isinstance(operand, dict) else [operand]))
        return names

    visit(trees["bases"])
    return constants


def score_with_sql(sql, cohort, names):
    """Return a frame of the expressions in `sql`, from `Model.to_sql`, that `names` lists."""
    bounds = {f"range of {name}": array for name, array in cohort.ranges.items()}
    entries = ", ".join(
        f'{format_literal(name)}: case when not isnan("{column}"[1]) then "{column}"::double[] end'
        for name, column in zip(cohort.ranges, bounds, strict=True)
    )
    return (
        duckdb.from_arrow(cohort.patients.with_columns(**bounds).to_arrow())
        .select(f"*, map {{{entries}}}::map(varchar, double[]) as ranges")
        .select(f'*, {sql["score"]} as score, {sql["fallback_score"]} as "fallback score"')
        .select(", ".join("score" if name == "score" else f"{sql[name]} as {name}" for name in names))
        .pl()
    )
