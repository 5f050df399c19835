from typing import Any

from wardhouse.bridge.imputation import run_imputations


def model(dbt: Any, session: Any) -> Any:
    dbt.ref("chk_cohorts")
    return run_imputations(
        session,
        int_analyses=dbt.ref("int_analyses"),
        int_cohort_values=dbt.ref("int_cohort_values"),
        int_dataset_variables=dbt.ref("int_dataset_variables"),
        int_analysis_outcomes=dbt.ref("int_analysis_outcomes"),
        int_outcomes=dbt.ref("int_outcomes"),
        int_point_outcomes=dbt.ref("int_point_outcomes"),
        int_analysis_points=dbt.ref("int_analysis_points"),
        int_analysis_models=dbt.ref("int_analysis_models"),
    )
