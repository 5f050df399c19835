import numpy as np

from ingest.omics.entries import list_entries
from ingest.omics.panels import read_panels
from ingest.study import load_study
from tests.studies import InlineStudy, write_study

STUDY = """\
datasets:
  ward:
    patients: {{file: patients.csv, id: id, variables: {{died: {{column: died, type: boolean}}}}{patient_keys}}}
    omics:
      - {{file: "{file}", assay: lab, {keys}}}
{rest}"""


def write_omics_study(directory, keys, matrix="", *, file="m.csv", patients=None, patient_keys="", rest="", **files):
    """A study of the patients 007, b and c, whose assay `lab` is in m.csv."""
    study = STUDY.format(file=file, keys=keys, patient_keys=patient_keys, rest=rest)
    patients = patients or "id,died\n007,0\nb,1\nc,0\n"
    return write_study(directory, study, patients_csv=patients, m_csv=matrix.encode(), **files)


def read_panel(*arguments, **keywords):
    """Read the one panel of `write_omics_study`, with no SQL, which is far quicker than `build_omics_study`."""
    [entry] = list_entries(load_study(write_omics_study(*arguments, **keywords)))
    [panel] = read_panels(entry)
    return panel


def read_matrix(*arguments, **keywords):
    """Return the readings of `read_panel` that are not missing, by feature and sample, and its notes."""
    panel = read_panel(*arguments, **keywords)
    samples = [name for plate in panel.plates for name in plate.runs["id" if "id" in plate.runs else "sample"]]
    values = {
        feature: {sample: float(str(value)) for sample, value in zip(samples, row, strict=True) if not np.isnan(value)}
        for feature, row in zip(panel.features, panel.readings, strict=True)
    }
    return values, panel.collect_notes()


def build_omics_study(*arguments, **keywords):
    built = InlineStudy(write_omics_study(*arguments, **keywords))
    built.run_check("chk_omics")
    return built


def query_baselines(study):
    """As an analyst would select them, by feature and patient."""
    found = {}
    for name, patient, value in study.fetch_rows("""
        select input_name, patient_id, sample_values[list_index]::varchar::double
        from {omics_features} inner join {omics_samples} using (dataset, assay, panel)
        where is_baseline
    """):
        found.setdefault(name, {})[patient] = value
    return found
