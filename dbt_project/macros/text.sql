{# Normalises `text` as the `spellings` seed does: `High flow` and `high-flow` are high_flow. #}
{% macro normalise_spelling(text) -%}
    regexp_replace(lower(trim({{ text }})), '\b[\s-]+\b', '_', 'g')
{%- endmacro %}

{# Normalises a cell likewise, and converts a spreadsheet's 1.0 and 0.0 back to 1 and 0. #}
{% macro normalise_cell(cell) -%}
    {{ normalise_spelling('regexp_replace(' ~ cell ~ ", '^([01])[.,]0+$', '\\1')") }}
{%- endmacro %}

{# Normalises a clinical code: `i50.9` is I509. Leading zeros are kept. #}
{% macro normalise_code(text) -%}
    upper(replace(replace({{ text }}, '.', ''), ' ', ''))
{%- endmacro %}

{# Normalises the name of a code system: `ICD-10` is icd10. #}
{% macro normalise_code_system(text) -%}
    regexp_replace(lower({{ text }}), '[^\pL\pN]', '', 'g')
{%- endmacro %}

{# A number with a decimal point and perhaps thousands groups, or null. #}
{% macro parse_number(text) -%}
    case
        when regexp_full_match({{ text }}, '[-+]?([1-9]\d{0,2}([, ''\x{a0}\x{202f}]\d{3})+|\d*)(\.\d*)?([eE][-+]?\d{1,2})?')
            then try_cast(regexp_replace({{ text }}, '[, ''\x{a0}\x{202f}]', '', 'g') as double)
    end
{%- endmacro %}

{# Rounded as the model compiler rounds cut-offs, so that 100.4 F is 38 C exactly. #}
{% macro convert_to_dictionary_unit(value) -%}
    case when factor = 1 then {{ value }} else round({{ value }} * factor + shift, 9) end
{%- endmacro %}

{% macro quote_literal(text) -%}
    '{{ text | replace("'", "''") }}'
{%- endmacro %}

{% macro quote_literals(texts) -%}
    {% for text in texts %}{{ quote_literal(text) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}
