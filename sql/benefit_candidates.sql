-- Which candidate index best separates those who benefit, in patients that it did not learn from?
-- The model selection of Park 2022. The ratio is OR(B) / OR(NB), so lower is better.
select
    analysis,
    contrasts.evaluation,
    contrasts.ratio_b_to_nb,
    contrasts.ci_lower,
    contrasts.ci_upper,
    model,
    indices.is_selected,
    indices.terms,
    contrasts.is_synthetic
from marts.benefit_contrasts as contrasts
inner join marts.analyses using (analysis)
left join marts.fit_summaries as indices using (analysis, model)
where
    contrasts.cohort = 'main' and contrasts.evaluation <> 'apparent'
    and contrasts.outcome = (analyses.settings ->> 'outcome')
order by all
