-- One row per feature and dataset that has it. A window's ends are seconds from the prediction time, or null for no
-- limit. A feature reads only features of a lower `depth`. `definition` is the JSON that a model stores.
create table raw.feature_definitions (
    feature varchar,
    dataset varchar,
    kind varchar,
    variable varchar,
    variable_type varchar,
    aggregate varchar,
    start_seconds bigint,
    end_seconds bigint,
    slope_seconds integer,
    scope varchar,
    since_index boolean,
    patterns struct(code_system varchar, code varchar)[],
    sql varchar,
    bins double[],
    depth integer,
    dependencies varchar[],
    definition varchar
);
