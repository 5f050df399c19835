"""The findings of `kind: develop`: which estimate to trust, and anything unusual about the fit."""

import polars as pl

from py_models.analyses.development.internal_validation import CROSS_VALIDATED
from py_models.analyses.inputs import Frames
from py_models.cohort import Cohort
from py_models.evaluation.evaluator import Evaluator
from py_models.evaluation.predictions import BOOTSTRAP_CORRECTED, Predictions
from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.learners.training_pipeline import PipelineFit
from py_models.model.predictors import Predictors
from py_models.settings import MAIN_COHORT
from py_models.tables.messages import Constant, Count, Message, PrivateValue, Source, Statistic, join_messages
from py_models.tables.results import Results, Row

# A corrected AUC that exceeds the cross-validated one by more than this is still optimistic.
MAX_AUC_DIFFERENCE = 0.02
# A held-out cohort is flagged if a predictor's missing fraction exceeds the training one by more than this.
MAX_EXCESS_MISSING_FRACTION = 0.2
FROZEN_TEMPLATE = "{name} is frozen, and was not fitted again. Patients enrolled since then are judged as prospective."
# With no association overall, each training set's is the opposite of its test fold's.
_BELOW_CHANCE_NOTE = " An AUC this low is what predictors with no signal give; the reversed model is no better."
_HEADLINE_LABELS = {CROSS_VALIDATED: "nested cross-validation", BOOTSTRAP_CORRECTED: "bootstrap correction"}
_GAIN_LABELS = {CROSS_VALIDATED: "by nested cross-validation", "split_sample": "on the test patients"}


def add_headline(results: Results, fitted: Frames, summary: Row) -> tuple[str, float | None]:
    """Return the internal evaluation to trust for the model of `summary`, and its AUC."""
    metrics = pl.concat([results["metrics"], fitted["metrics"]])
    rows = metrics.filter(model=summary["model"], metric="auc", subgroup=WHOLE_COHORT).to_dicts()
    aucs = {row["evaluation"]: row for row in rows}
    corrected, nested = (aucs.get(name, {}).get("estimate") for name in (BOOTSTRAP_CORRECTED, CROSS_VALIDATED))
    size = fitted["sample_sizes"].sort("n_required").row(-1, named=True)
    size_source = Source("sample_sizes", {"model": size["model"], "criterion": size["criterion"]})
    qualifier = " with a known outcome" if size["n_patients"] < summary["n_patients"] else ""
    preferred, patients = CROSS_VALIDATED, "{patients:,} patients" + qualifier + " ({events:,} events)"
    riley = "the {required:,} that Riley's criteria ask for {terms} terms"
    values = {"patients": Count(size["n_patients"]), "events": Count(size["n_events"])}
    sizes = {**values, "required": Statistic(size["n_required"]), "terms": Constant(summary["n_candidate_terms"])}
    if not size["is_met"]:
        template = f"{patients} are fewer than {riley}, and in small samples the bootstrap stays optimistic"
        cause: str = Message("small_sample", template, size_source, **sizes)
    elif corrected is None:
        cause = "there is no bootstrap-corrected one"
    elif nested is not None and corrected > nested + MAX_AUC_DIFFERENCE:
        template = "the bootstrap's {auc:.3f} is well above it, a sign of optimism left uncorrected"
        cause = Message("uncorrected_optimism", template, auc=Statistic(corrected))
    else:
        template = f"{patients} meet {riley}, and cross-validation does not contradict it"
        preferred, cause = BOOTSTRAP_CORRECTED, Message("large_sample", template, size_source, **sizes)
    auc = aucs[preferred]["estimate"]
    template = "By {label}, {auc}." + ("" if auc is None else " Of the internal estimates, trust this one: {cause}.")
    if (aucs[preferred]["ci_upper"] or 1) < 0.5:
        template += _BELOW_CHANCE_NOTE
    source, label = _get_internal_source(summary["model"]), _HEADLINE_LABELS[preferred]
    finding = Message("headline", template, source, label=label, auc=_format_auc(aucs[preferred]), cause=cause)
    results.add_finding("headline", finding)
    return preferred, auc


def add_validation(evaluator: Evaluator, model: Predictions, internal_auc: float | None, missing: list[str]) -> None:
    """Report the AUC of held-out patients. `missing` are the predictors that many of them lack."""
    key = {**evaluator.get_key(model), "metric": "auc"}
    row, caveat = evaluator.results["metrics"].filter(**key).row(0, named=True), ""
    if missing and row["estimate"] is not None:
        caveat = (
            f" It rests on stored values in place of the missing {', '.join(missing)}, so it does not show how the"
            " model does with complete data."
        )
    elif internal_auc is not None and row["ci_upper"] is not None and row["ci_upper"] < internal_auc:
        source = _get_internal_source(model.name)
        template = " That is below the internal {auc:.3f}: for patients like these, trust this lower figure."
        caveat = Message("below_internal", template, source, auc=Statistic(internal_auc))
    label = "the test set" if evaluator.label == MAIN_COHORT else evaluator.label
    template = "On {label} ({evaluation}; {patients:,} patients, {events:,} events), {auc}.{caveat}"
    values = {"label": label, "evaluation": model.evaluation, "auc": _format_auc(row), "caveat": caveat}
    counts = {"patients": Count(row["n_patients"]), "events": Count(row["n_events"])}
    finding = Message("held_out_auc", template, Source("metrics", key), **values, **counts)
    evaluator.results.add_finding(f"validation on {label}", finding)


def add_missing_predictors(evaluator: Evaluator, training: Cohort, variables: list[str]) -> list[str]:
    """Report and return the `variables` that held-out patients lack entirely, or far more often than `training`."""
    held_out, trained = (Predictors.from_cohort(cohort, variables) for cohort in (evaluator.cohort, training))
    cohort, sentences = "the test set" if evaluator.label == MAIN_COHORT else f"the {evaluator.label} cohort", {}
    for name in variables if evaluator.mask.any() else []:
        fraction = held_out.is_missing(name)[evaluator.mask].mean()
        if fraction == 1:
            sentences[name] = Message("absent_predictor", "Nobody in {cohort} has {name}.", cohort=cohort, name=name)
        elif fraction - trained.is_missing(name).mean() > MAX_EXCESS_MISSING_FRACTION:
            percent = PrivateValue(min(round(100 * fraction), 99))  # 100% would mean that nobody has it
            template = "{name} is missing for {percent}% of {cohort}, far more than in development."
            sentences[name] = Message("missing_predictor", template, name=name, percent=percent, cohort=cohort)
    if sentences:
        finding = join_messages(" ", [*sentences.values(), "Those patients were given the model's stored value."])
        evaluator.results.add_finding(f"missing in {evaluator.label}", finding)
    return list(sentences)


def add_omics_gain(results: Results, fitted: Frames, summary: Row) -> None:
    """Report the features of the omics model of `summary`, and its AUC less the clinical model's."""
    model = summary["model"]
    selected = fitted["term_selection"].filter("is_selected", model=model)
    frequencies = dict(selected.select("term", "selection_frequency").iter_rows())
    features = [
        Message("feature", "{name} ({share:.0%})", name=name, share=Statistic(frequencies[name]))
        if summary["n_bootstraps"]
        else name
        for name in fitted["coefficients"].filter(pl.col("term").is_in(list(frequencies)), model=model)["term"]
    ]
    key = {"model": model, "subgroup": WHOLE_COHORT, "is_clinical_model": True}
    rows = results["model_comparisons"].filter(pl.col("evaluation").is_in(list(_GAIN_LABELS)), **key)
    template = "{estimate:+.3f} (95% CI {ci_lower:+.3f} to {ci_upper:+.3f}) {label}"
    gains = [
        Message("auc_gain", template, label=_GAIN_LABELS[row["evaluation"]], **_get_interval(row))
        for row in rows.drop_nulls("ci_lower").iter_rows(named=True)
    ]
    template = "{model} takes {features} from {count:,} features"
    template += "; in brackets, how often a resample chose each. " if summary["n_bootstraps"] else ". "
    sources = [Source(table, {"model": model}) for table in ("fit_summaries", "term_selection")]
    if gains:
        template += "Its AUC less the clinical model's is {gains}."
        sources.append(Source("model_comparisons", {**key, "evaluation": list(_GAIN_LABELS)}))
    else:
        template += "It has no internal validation, and its apparent AUC is too high."
    values = {"model": model, "features": join_messages(", ", features), "gains": join_messages(", and ", gains)}
    count = Constant(summary["n_candidate_terms"])
    results.add_finding(model, Message("omics_gain", template, *sources, count=count, **values))


def add_fit_warnings(results: Results, model: str, fit: PipelineFit, failed_count: int, bootstrap_count: int) -> None:
    if fit.linear.is_firth:
        text = (
            "Some predictors separate events from non-events, so the coefficients carry Firth's correction. "
            "Check that none of them is recorded after the outcome."
        )
        results.add_finding("separation", Message("separation", text))
    if not fit.slopes:
        text = "No predictor was selected: the model gives every patient the same risk."
        results.add_finding("selection", Message("nothing_selected", text))
    # A number whose spline columns are dropped is still in the model, as a linear term.
    if reasons := {term: reason for term, reason in fit.dropped.items() if not term.startswith("spline_")}:
        terms = [Message("term", "{term} ({reason})", term=term, reason=reason) for term, reason in reasons.items()]
        source = Source("coefficients", {"model": model, "term": list(reasons)})
        finding = Message("dropped_terms", "Left out of the model: {terms}.", source, terms=join_messages(", ", terms))
        results.add_finding("dropped terms", finding)
    if failed_count:
        template = "No model could be fitted in {failed:,} of {total:,} resamples."
        finding = Message("failed_resamples", template, failed=Constant(failed_count), total=Constant(bootstrap_count))
        results.add_finding("bootstraps", finding)


def _get_internal_source(model: str) -> Source:
    key = {"model": model, "metric": "auc", "subgroup": WHOLE_COHORT}
    return Source("metrics", {**key, "evaluation": list(_HEADLINE_LABELS)})


def _format_auc(row: Row) -> Message:
    if row["estimate"] is None:
        return Message("no_auc", "there is no AUC: {reason}", reason=row["reason"])
    interval = "" if row["ci_lower"] is None else " (95% CI {ci_lower:.3f} to {ci_upper:.3f})"
    return Message("auc", "the AUC is {estimate:.3f}" + interval, **_get_interval(row))


def _get_interval(row: Row) -> dict[str, Statistic]:
    return {name: Statistic(row[name]) for name in ("estimate", "ci_lower", "ci_upper") if row[name] is not None}
