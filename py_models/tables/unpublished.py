"""The tables that any analysis returns for SQL to build others from."""

from py_models.tables.common import COHORT, FITTED_MODEL, MODEL, OUTCOME, REASON
from py_models.tables.table import BOOLEAN_LIST, Column, PatientCount, declare_table

_DEFINITION = Column("definition", "The `Model`, as JSON.")
_N_EXCLUDED = PatientCount("n_excluded", "Patients left out; of every model or outcome where that is null.")
_IS_USED = Column("is_used", "For each patient of the cohort, in order.", BOOLEAN_LIST)
_FINDING = (Column("topic", "What the sentence is about."), Column("finding", "The sentence."))
_MESSAGE = (Column("message", "Its text."), Column("code", "Its kind."), Column("document", "The `Message`, as JSON."))

declare_table("fitted_models", "The models for SQL to score patients with.", FITTED_MODEL, _DEFINITION, schema=None)
declare_table("exclusions", "Eligible patients left out.", COHORT, MODEL, OUTCOME, REASON, _N_EXCLUDED, schema=None)
declare_table("used_patients", "Which patients count in at least one estimate.", COHORT, _IS_USED, schema=None)
declare_table("findings", "Conclusions and warnings, in reading order.", *_FINDING, schema=None)
declare_table("messages", "The typed values of each finding and reason.", *_MESSAGE, schema=None)
