-- `dataset` is null for the study's definition, and set where a dataset restates it.
create table raw.outcomes (
    dataset varchar,
    outcome varchar,
    variable varchar,
    worst_to_best varchar[],
    events varchar[],
    within_days double,
    in_hospital boolean,
    competing_events varchar[],
    status_on_day integer,
    at_least double,
    days_from varchar[],
    until varchar[],
    days_at_least integer,
    more_than double,
    free_days boolean,
    any_of varchar[],
    among varchar
);
