-- Variables with too many rejected readings. The unmapped tests that the study does not name are judged together, and
-- their results in words do not count against them: int_record_notes reports those.
{{ config(materialized='view') }}

with counts as (  -- noqa: ST03
    select
        * replace (
            if(is_stored_only, 'an unmapped test', variable) as variable,
            if(is_stored_only and rejection = 'it is not a number', null, rejection) as rejection
        )
    from {{ ref('int_reading_counts') }}
)

{{ check_rejected_share('counts') }}
