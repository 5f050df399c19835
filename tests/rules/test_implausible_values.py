"""Values that are readable but cannot be right: placeholders, derived values and values in another unit."""

import numpy as np
import pytest

from benchmarks.site_units import simulate_alarms
from ingest.errors import InputError
from tests.studies import InlineStudy, write_study

SITE_STUDY = """
    datasets:
      ward:
        patients:
          file: patients.csv
          site: site
          variables:
            crp: {column: crp, unit: mg/L, site_units: {CRP_SITES}}
            temperature: {column: t, site_units: {TEMPERATURE_SITES}}
"""


def write_sites(directory, crp_sites="", temperature_sites=""):
    """CRP is in mg/dL at B and C, which are the majority. Temperature is in F at the small site D."""
    rng = np.random.default_rng(1)
    rows = [
        (site, crp / 10 if site in "BC" else crp, t * 1.8 + 32 if site == "D" else t)
        for site, size in {"A": 60, "B": 70, "C": 60, "D": 6}.items()
        for crp, t in zip(rng.lognormal(4, 0.7, size).round(), rng.normal(37.5, 0.7, size).round(), strict=True)
    ]
    study = SITE_STUDY.replace("CRP_SITES", crp_sites).replace("TEMPERATURE_SITES", temperature_sites)
    text = "site,crp,t\n" + "".join(f"{site},{crp:g},{t:g}\n" for site, crp, t in rows)
    return write_study(directory, study, patients_csv=text), rows


def test_sites_in_another_unit_stop_the_build(tmp_path):
    with pytest.raises(InputError) as raised:
        InlineStudy(write_sites(tmp_path)[0])
    assert 'Under crp, add site_units: {"B": "mg/dL", "C": "mg/dL"}' in str(raised.value)
    assert 'Under temperature, add site_units: {"D": "F"}' in str(raised.value)


def test_site_units_convert_or_confirm_and_must_name_a_site(tmp_path):
    directory, rows = write_sites(tmp_path, "B: mg/dL, C: mg/L", "D: F, d: F")
    built = InlineStudy(directory)
    totals = built.fetch_rows(
        "select site, sum(crp), max(temperature) < 42 from {int_patient_values} group by 1 order by 1"
    )
    expected = {name: sum(crp for site, crp, _ in rows if site == name) for name in "ABCD"}
    assert totals == [
        (name, pytest.approx(total * (10 if name == "B" else 1)), True) for name, total in expected.items()
    ]
    with pytest.raises(InputError, match=r"temperature name 'd', which is no site.*Did you mean 'D'"):
        built.run_check("chk_site_names")


def test_true_differences_and_small_sites_rarely_stop_a_study():
    assert simulate_alarms([3, 5, 8, 20, 50, 300], 0.25, 200)["study"].n_unique() <= 2


def test_placeholders_and_impossible_derived_values_are_rejected(tmp_path):
    study = """
        datasets:
          slip: {patients: {file: slip.csv, id: id, variables: &variables
            {height: {column: h, unit: cm}, weight: {column: w, unit: kg}, ferritin: f}}}
          swapped: {patients: {file: swapped.csv, id: id, variables: *variables}}
    """
    valid_rows = "".join(f"{i},170,70,300\n" for i in range(19))
    built = InlineStudy(
        write_study(
            tmp_path, study, slip_csv=f"id,h,w,f\nx,70,175,0\n{valid_rows}", swapped_csv="id,h,w,f\ny,170,0.8,\n"
        )
    )
    assert built.fetch_rows("select patient_id, variable, value, source_row from {rejected_values} order by all") == [
        ("x", "bmi", "357.1", 2),
        ("x", "ferritin", "0", 2),
        ("y", "bmi", "0.2768", 2),
    ]
    assert built.fetch_rows("select variable from {baseline} where patient_id = 'x' order by 1") == [
        ("height",),
        ("weight",),
    ]
    [(reason,)] = built.fetch_rows("select reason from {rejected_values} where variable = 'ferritin'")
    assert "missing: [0]" in reason
    [(message,)] = built.fetch_rows("select message from {chk_baseline}")
    assert "derived from height and weight" in message
    assert "1 of its 1 values in the dataset 'swapped'" in message


def test_a_column_that_looks_to_be_in_another_unit_needs_its_unit(tmp_path):
    study = """
        datasets:
          ward:
            patients: {file: p.csv, variables: {egfr: {column: a%s}, urine_output: {column: b%s},
              lymphocyte_percent: {column: c%s}}}
    """
    text = "a,b,c\n1.5,1.8,0.25\n"
    with pytest.raises(InputError, match=r"(?s)'unit: mL/s'.*'unit: L/day'.*'unit: fraction'"):
        InlineStudy(write_study(tmp_path, study % ("", "", ""), p_csv=text))
    built = InlineStudy(write_study(tmp_path, study % (", unit: mL/s", ", unit: L/day", ", unit: '%'"), p_csv=text))
    assert built.fetch_rows("select egfr, urine_output, lymphocyte_percent from {int_patient_values}") == [
        (90, 1800, 0.25)
    ]
