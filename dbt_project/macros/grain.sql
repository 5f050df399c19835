{# Fails on any key that has more than one row. Grouping by hash first needs less memory. #}
{% test grain(model, key) %}
    {% set columns = key | join(', ') %}
    select {{ columns }}
    from {{ model }}
    where hash({{ columns }}) in (select hash({{ columns }}) from {{ model }} group by all having count(*) > 1)
    group by all
    having count(*) > 1
{% endtest %}
