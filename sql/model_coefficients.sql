-- What is each new model's equation, and how often was each of its terms selected?
-- The model of Jehi 2020, and the coefficients of the IMPACC study's Table 1. Terms set to zero are left out.
with developed as (
    select analysis from marts.fit_summaries
    where method <> 'benefit_index'
)

select
    analysis,
    model,
    term,
    coefficients.estimate as log_odds,
    coefficients.ci_lower,
    coefficients.ci_upper,
    term_selection.selection_frequency,
    coefficients.is_synthetic
from marts.coefficients
semi join developed using (analysis)
left join marts.term_selection using (analysis, model, term)
where coefficients.estimate <> 0
order by analysis asc, model asc, term = 'intercept' desc, term asc
