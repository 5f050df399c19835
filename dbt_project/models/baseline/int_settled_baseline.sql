-- One row per patient and variable: the closest reading, or what those of its time combine to. Each patient has one
-- baseline, whatever the outcome.
{{ config(materialized='view') }}

select * exclude (may_be_tied) from {{ ref('int_measured_baseline') }}
where not may_be_tied
union all by name
select * exclude (is_worst_status, conflict) from {{ ref('int_combined_readings') }}
