-- Which characteristics make up each benefit index, and where are its groups cut?
-- Park 2022, Table 1. A positive weight means more benefit.
select
    analysis,
    model,
    coefficients.term,
    coefficients.estimate as weight,
    coefficients.ci_lower,
    coefficients.ci_upper,
    indices.b2_from,
    indices.b1_from,
    coefficients.is_synthetic
from marts.coefficients
inner join marts.fit_summaries as indices using (analysis, model)
where indices.method = 'benefit_index'
order by analysis asc, model = analysis desc, model asc, term = 'intercept' desc, term asc
