-- Events and statuses that would make an outcome wrong. Events that no outcome uses are not checked.

with fields as (
    select * from {{ ref('stg_fields') }}
),

events as (
    select
        *,
        min(day) filter (where event = 'death' and is_certain) over (partition by patient_key) as first_death_day,
        bool_or(event = 'death' and is_certain) over (partition by field_id, patient_key, days) as has_death_then
    from {{ ref('stg_events') }}
),

-- In the patients table, all rows of a patient must have the same event. Elsewhere a death may have a discharge too.
patient_table_fields as (
    select fields.field_id
    from fields
    semi join fields as patients
        on
            fields.dataset = patients.dataset and fields.file_name = patients.file_name
            and fields.sheet is not distinct from patients.sheet and patients.mapped_as = 'patients'
    where fields.declared_events <> []
),

problems as (
    select
        field_id,
        source_row,
        written,
        coalesce(problem, case
            when days < 0 and event = 'death' and is_certain
                then 'this death is dated before the patient''s index time (check the dates and date_order)'
            when days < 0
                then
                    'it is dated before the patient''s index time (check the dates and date_order; '
                    || 'to pass over such events, add before_index: ignore)'
            when event = 'death' and is_certain and day > first_death_day
                then 'the patient already has a death on an earlier day'
            when
                is_certain and has_death_then and (event = 'discharge' or (event is null and days is null))
                and field_id in (select patient_table_fields.field_id from patient_table_fields)
                then 'the patient has conflicting rows: another says that they died'
        end) as problem
    from events
    where
        who_low is not null or event is null or problem = 'it is not among the codes'
        or starts_with(problem, 'it is no value')
        or event in (
            select unnest(list_concat(outcomes.events, outcomes.competing_events))
            from {{ ref('stg_outcome_definitions') }} as outcomes
        )
    union all
    select
        field_id,
        source_row,
        written,
        problem
    from {{ ref('stg_status') }}
),

examples as (
    select
        problems.problem,
        min(problems.source_row) as source_row,
        arg_min(problems.field_id, (problems.source_row, problems.field_id)) as field_id,
        arg_min_null(problems.written, problems.source_row) as written,
        count(distinct problems.source_row) as n_rows
    from problems
    inner join fields on problems.field_id = fields.field_id
    where problems.problem is not null
    group by fields.file_name, fields.source_column, problems.problem
)

select
    {{ format_cell_location('examples.source_row') }}
    || ': ''' || coalesce(examples.written, '') || ''' cannot be used, because '
    || examples.problem || {{ format_remaining_count('examples.n_rows') }} || '.' as message
from examples
inner join fields on examples.field_id = fields.field_id
