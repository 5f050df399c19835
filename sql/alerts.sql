-- As an alert, what does each cut-off catch, how early, and at what cost?
-- For analyses with prediction_times.
select
    analysis,
    dataset,
    outcome,
    model,
    evaluation,
    subgroup,
    cutoff,
    max(estimate) filter (where metric = 'events_caught') as events_caught,
    max(estimate) filter (where metric = 'lead_time_hours') as lead_time_hours,
    max(estimate) filter (where metric = 'alerts_per_100_patient_days') as alerts_per_100_patient_days,
    max(estimate) filter (where metric = 'number_needed_to_evaluate') as number_needed_to_evaluate,
    is_synthetic
from marts.alert_metrics
where subgroup = 'all' or (starts_with(subgroup, 'cohort=') and not contains(subgroup, ', '))
group by all
order by all
