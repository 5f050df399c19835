-- is_missing is created in raw.py, from MISSING_TOKENS.
create temp macro present(cell) as case when not is_missing(cell) then cell end;

-- Such as #DIV/0! and #NAME?, or the #### of a column that was too narrow.
create temp macro is_error(cell) as case
    when starts_with(cell, '#') then regexp_full_match(cell, '#([A-Z/0_]+[!?]|##+)') else false
end;

-- A key that ignores case and number formatting: 1, 1.0 and 01 are one code.
create temp macro code_key(cell) as case
    when regexp_full_match(cell, '[-+]?\d{1,15}([.,]0*)?') then try_cast(regexp_extract(cell, '[-+]?\d+') as bigint)::varchar
    else lower(regexp_replace(nfc_normalize(trim(coalesce(cell, ''))), '[\s\pZ]+', ' ', 'g'))
end;

-- The ISO formats that most large files use, parsed without a regular expression.
create temp macro iso_time(cell) as case
    when cell like '____-__-_____:__:__' or cell like '____-__-__' or cell like '____-__-_____:__'
        then try_cast(cell as timestamp)
end;

create temp macro plain_number(cell) as case
    when regexp_full_match(cell, '[-+−]?\d+([.,]\d+)?') then translate(cell, ',−', '.-')::double
end;

-- A value over 109 years is a sentinel or a spreadsheet's serial date, not an elapsed time.
create temp macro possible_days(days) as case when abs(days) < 40000 then days end;

create temp macro day_count(cell, days_per_unit := 1) as possible_days(round(plain_number(cell) * days_per_unit, 9));

-- Days from 35.3 or 35:19 hours. Whole seconds over 86400 equal the days between two times that far apart.
create temp macro hour_count(cell, days_per_unit) as possible_days(round(case
    when regexp_full_match(cell, '-?\d{1,6}:[0-5]\d(:[0-5]\d)?') then epoch(cell::interval)
    else plain_number(cell) * days_per_unit * 86400
end) / 86400);
