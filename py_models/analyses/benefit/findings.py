"""The analysis's conclusions in plain words, read from its tables."""

import polars as pl

from py_models.analyses.benefit.derivation import SPLIT_SAMPLE
from py_models.analyses.inputs import Frames
from py_models.evaluation.predictions import APPARENT
from py_models.settings import MAIN_COHORT
from py_models.stats.estimates import SIGNIFICANCE_LEVEL
from py_models.tables.messages import Constant, Count, Message, Source, Statistic, join_messages
from py_models.tables.results import Results, Row

EFFECTS, CONTRASTS, TESTS = "treatment_effects", "benefit_contrasts", "benefit_tests"


def add_findings(results: Results, fitted: Frames, name: str, index: str, outcome: str) -> None:
    """`name` is the model of the overall effect, and `index` the model of the other conclusions."""
    effects, contrasts, tests = (pl.concat([fitted[table], results[table]]) for table in (EFFECTS, CONTRASTS, TESTS))
    if overall := _find_row(effects, model=name, cohort=MAIN_COHORT, evaluation=APPARENT, benefit_group="all"):
        results.add_finding("overall effect", _format_overall_effect(overall))
    if test := _find_row(tests, test_name="heterogeneity"):
        results.add_finding("heterogeneity", _format_heterogeneity(test))
        if split := _find_row(contrasts, model=index, outcome=outcome, evaluation=SPLIT_SAMPLE):
            results.add_finding("out of sample", _format_out_of_sample(split, effects, test))
    external = contrasts.filter(pl.col("model") == index, pl.col("evaluation").str.contains("^(external|holdout)"))
    for rows in external.partition_by("cohort", "evaluation"):
        row = _find_row(rows.drop_nulls("ratio_b_to_nb")) or rows.row(0, named=True)
        # The index's own test comes first; if the index could score no patient, this is its fallback's.
        interaction = _find_row(tests.drop_nulls("p_value"), cohort=row["cohort"], test_name="index_interaction")
        results.add_finding(f"validation in {row['cohort']}", _format_validation(row, effects, interaction))
    brant = _find_row(tests, model=index, cohort=MAIN_COHORT, test_name="brant")
    if brant and _is_significant(brant):
        template = (
            "The treatment's odds ratio differs between levels of {outcome} (Brant test, {p}), so one odds ratio is "
            "an average; see auxiliary_coefficients."
        )
        message = Message("non_proportional", template, _cite(TESTS, brant), outcome=outcome, p=_format_p_value(brant))
        results.add_finding("proportional odds", message)


def _format_overall_effect(row: Row) -> Message:
    source, outcome = _cite(EFFECTS, row), row["outcome"]
    if row["odds_ratio"] is None:
        template = "There is no odds ratio for {outcome}: {reason}."
        return Message("no_overall_effect", template, source, outcome=outcome, reason=row["reason"])
    return Message(
        "overall_effect",
        "The unadjusted odds ratio for a worse {outcome} on treatment is {ratio} in {count:,} patients; the worst "
        "level was reached by {treated:.1%} of the treated and {control:.1%} of controls.",
        source,
        outcome=outcome,
        ratio=_format_interval(row, "odds_ratio"),
        count=Count(row["n_treated"] + row["n_control"]),
        treated=Statistic(row["risk_treated"]),
        control=Statistic(row["risk_control"]),
    )


def _format_heterogeneity(test: Row) -> Message:
    source, detail = _cite(TESTS, test), "(joint test on {degrees} degrees of freedom, {p})."
    if test["p_value"] is None:
        return Message("no_heterogeneity_test", "Heterogeneity could not be tested: {why}.", source, why=test["reason"])
    template = (
        f"There is evidence that the treatment's effect varies with the modifiers {detail}"
        if _is_significant(test)
        else "There is no evidence of heterogeneity: the treatment's effect does not detectably vary with the "
        f"modifiers {detail} Do not choose whom to treat by this index; its apparent groups differ by construction."
    )
    return Message(
        "heterogeneity", template, source, degrees=Constant(test["degrees_of_freedom"]), p=_format_p_value(test)
    )


def _format_out_of_sample(contrast: Row, effects: pl.DataFrame, test: Row) -> Message:
    source = _cite(CONTRASTS, contrast)
    b, nb = (effects.filter(**source.key, benefit_group=group).row(0, named=True) for group in ("B", "NB"))
    if contrast["ratio_b_to_nb"] is None:
        template = "In held-out patients the groups B and NB could not be compared ({reason})."
        return Message("no_held_out_contrast", template, source, reason=contrast["reason"])
    holds = contrast["ci_upper"] < 1 and _is_significant(test)
    return Message(
        "held_out_contrast",
        "In held-out patients the median odds ratio is {b:.2f} in those predicted to benefit and {nb:.2f} in the "
        "rest, a ratio of {ratio}; treatment changes the risk of the worst level by {b_change:+.1f} and "
        "{nb_change:+.1f} percentage points. "
        + ("The index holds up out of sample." if holds else "This does not show that the index finds who benefits."),
        *(source, _cite(EFFECTS, b), _cite(EFFECTS, nb)),
        b=Statistic(b["odds_ratio"]),
        nb=Statistic(nb["odds_ratio"]),
        ratio=_format_interval(contrast, "ratio_b_to_nb"),
        b_change=Statistic(100 * b["risk_difference"]),
        nb_change=Statistic(100 * nb["risk_difference"]),
    )


def _format_validation(row: Row, effects: pl.DataFrame, test: Row | None) -> Message:
    source, labels = _cite(CONTRASTS, row), {True: "held", False: "did not hold", None: "could not be judged"}
    sizes = dict(effects.filter(**source.key).select("benefit_group", pl.col("n_treated") + pl.col("n_control")).rows())
    if row["ratio_b_to_nb"] is None:
        clauses = [Message("no_contrast", "the groups could not be compared ({reason}).", reason=row["reason"])]
    else:
        template = f"OR(B) < OR(NB) {labels[row['is_b_below_nb']]}, with a ratio of {{ratio}}; "
        template += f"OR(B1) < OR(B2) < OR(B3) {labels[row['are_three_groups_ordered']]}."
        clauses = [Message("contrast", template, ratio=_format_interval(row, "ratio_b_to_nb"))]
        if test:
            template = (
                f"There is {'' if _is_significant(test) else 'no '}evidence of heterogeneity along {{model}} ({{p}})."
            )
            values = {"model": test["model"], "p": _format_p_value(test)}
            clauses.append(Message("index_interaction", template, _cite(TESTS, test), **values))
        if row["evaluation"].endswith("matched"):
            clauses.append(
                Message("matched", "This comparison is not randomised, and its controls are the main cohort's.")
            )
    return Message(
        "benefit_validation",
        "In {cohort}, {model} on {outcome} ({evaluation}), {scored:,} of {total:,} patients scored: {result}",
        source,
        **{**source.key, "evaluation": row["evaluation"].replace("_", " ")},
        scored=Count(sizes["B"] + sizes["NB"]),
        total=Count(sizes["all"]),
        result=join_messages(" ", clauses),
    )


def _find_row(frame: pl.DataFrame, **key: str) -> Row | None:
    return next(frame.filter(True, **key).iter_rows(named=True), None)


def _cite(table: str, row: Row) -> Source:
    columns = ("model", "cohort", "outcome", "evaluation", "benefit_group", "test_name")
    return Source(table, {column: row[column] for column in columns if column in row})


def _is_significant(test: Row) -> bool:
    return test["p_value"] is not None and test["p_value"] < SIGNIFICANCE_LEVEL


def _format_interval(row: Row, column: str) -> Message:
    values = {"value": Statistic(row[column]), "lower": Statistic(row["ci_lower"]), "upper": Statistic(row["ci_upper"])}
    return Message("ratio_interval", "{value:.3f} (95% interval {lower:.2f} to {upper:.2f})", **values)


def _format_p_value(test: Row) -> Message:
    return Message("p_value", "p < 0.001" if test["p_value"] < 0.001 else "p = {p:.3f}", p=Statistic(test["p_value"]))
