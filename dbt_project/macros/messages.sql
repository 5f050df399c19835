{#
    A struct with the columns of audit.messages, like a `Message` of py_models/tables/messages.py. `template` is an SQL
    expression for a text with a `{name}` placeholder for each of `counts`, which are SQL expressions for numbers of
    patients. With no `counts`, the text is a constant: it holds no value from the data, and is never masked.
#}
{% macro build_message(code, template, counts={}) -%}
    struct_pack(
        message := {{ 'replace(' * counts | length }}{{ template }}
        {%- for name, count in counts.items() %}, '{{ "{" ~ name ~ "}" }}', ({{ count }})::varchar){% endfor %},
        code := '{{ code }}',
        document := json_object(
            'code', '{{ code }}',
            {% if counts -%}
                'template', {{ template }},
            {%- else -%}
                'template', regexp_replace({{ template }}, '[{}]', '\0\0', 'g'),
            {%- endif %}
            'sources', json_array(),
            'values', json_object(
                {%- for name, count in counts.items() -%}
                    '{{ name }}', json_object('type', 'count', 'value', {{ count }}){{ ', ' if not loop.last }}
                {%- endfor -%}
            )
        )::varchar
    )
{%- endmacro %}
