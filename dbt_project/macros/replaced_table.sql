{#
    Builds a table with one `create or replace`. dbt's `table` materialization takes six statements to keep the old
    rows available to concurrent readers, and the private build database has none.
#}
{% materialization replaced_table, adapter='duckdb' %}
    {% set relation = api.Relation.create(this.database, this.schema, this.identifier, type='table') %}
    {% set has_contract = config.get('contract').enforced %}
    {% if has_contract %}
        {% do wardhouse.enforce_contract(sql, model.columns.values()) %}
    {% endif %}
    {% call statement('main', auto_begin=false) %}
        create or replace table {{ relation }} as
        {% if has_contract %}
            select {% for name in model.columns %}{{ adapter.quote(name) }}, {% endfor %} from (
                {{ sql }}
            )
        {% else %}
            {{ sql }}
        {% endif %}
    {% endcall %}
    {% if post_hooks %}
        {{ run_hooks(post_hooks) }}
        {% do adapter.commit() %}
    {% endif %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{# Raises an error unless `query` returns exactly the names and data types of the declared `columns`. #}
{% macro enforce_contract(query, columns) %}
    {% set mismatch_query %}
        select printf(
            '%s is %s in the query and %s in the contract',
            column_name, coalesce(actual.column_type, 'absent'), coalesce(declared.column_type, 'absent')
        )
        from (
            describe select * from (
                {{ query }}
            )
        ) as actual
        full join (
            values
            {% for column in columns %}
                ({{ wardhouse.quote_literal(column.name) }}, typeof(null::{{ column.data_type }})),
            {% endfor %}
        ) as declared (column_name, column_type) using (column_name)
        where actual.column_type is distinct from declared.column_type
        order by all
    {% endset %}
    {% set mismatches = run_query(mismatch_query).columns[0].values() %}
    {% if mismatches %}
        {% do exceptions.raise_compiler_error('The model violates its contract: ' ~ mismatches | join('; ')) %}
    {% endif %}
{% endmacro %}
