from typing import Any

from wardhouse.bridge.steps import run_fits


def model(dbt: Any, session: Any) -> Any:
    return run_fits(
        session,
        int_analyses=dbt.ref("int_analyses"),
        int_cohort_values=dbt.ref("int_cohort_values"),
        int_dataset_variables=dbt.ref("int_dataset_variables"),
        int_analysis_outcomes=dbt.ref("int_analysis_outcomes"),
        int_outcomes=dbt.ref("int_outcomes"),
        int_point_outcomes=dbt.ref("int_point_outcomes"),
        int_analysis_points=dbt.ref("int_analysis_points"),
        int_default_uses=dbt.ref("int_default_uses"),
        int_analysis_models=dbt.ref("int_analysis_models"),
        omics_features=dbt.ref("omics_features"),
        omics_samples=dbt.ref("omics_samples"),
        int_feature_values=dbt.ref("int_feature_values"),
        int_repeated_values=dbt.ref("int_repeated_values"),
        int_duplicate_values=dbt.ref("int_duplicate_values"),
        int_model_sources=dbt.ref("int_model_sources"),
        int_scores=dbt.ref("int_scores"),
    )
