"""Simulates the check for a site in another unit: `python -m benchmarks.site_units`.

Each study has every variable of `VARIABLES`, log-normal within a site. Sites differ in level by `between_site_ratio`
times the spread within a site, and in spread by about 15%.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from ingest import dictionary
from ingest.load import load_raw_tables
from ingest.study import load_study
from wardhouse.inline_dbt import InlineProject

# Unit, median, spread of the logarithm, and the unit that is mistaken for it.
VARIABLES = {
    "crp": ("mg/L", 60, 1.1, "mg/dL"),
    "creatinine": ("umol/L", 85, 0.45, "mg/dL"),
    "bilirubin": ("umol/L", 10, 0.6, "mg/dL"),
    "albumin": ("g/L", 34, 0.17, "g/dL"),
    "haemoglobin": ("g/dL", 13, 0.17, "mmol/L"),
    "lymphocytes": ("10^9/L", 1, 0.6, "/uL"),
    "glucose": ("mmol/L", 7, 0.35, "mg/dL"),
    "urea": ("mmol/L", 6.5, 0.55, "mg/dL BUN"),
    "weight": ("kg", 80, 0.22, "lb"),
    "d_dimer": ("mg/L FEU", 1, 1.1, "mg/L DDU"),
}
LAYOUTS = {
    "2 sites of 5": [5, 5],
    "2 sites of 200": [200, 200],
    "sites of 200 and 20": [20, 200],
    "10 sites of 50": [50] * 10,
    "50 sites of 5 to 300": [20, *np.geomspace(5, 300, 49).astype(int)],
    "100 sites of 6": [6] * 100,
}


def simulate_alarms(
    site_sizes: Sequence[int], between_site_ratio: float, n_studies: int, *, has_wrong_unit: bool = False
) -> pl.DataFrame:
    """Return the study and variable of each alarm. With `has_wrong_unit`, the first site is in the mistaken unit."""
    rng = np.random.default_rng(len(site_sizes))
    frames = []
    for variable, (unit, median, log_sd, wrong_unit) in VARIABLES.items():
        factors = {name: factor for name, (factor, _) in dictionary.get_conversions(variable).items()}
        for site, size in enumerate(site_sizes):
            level = between_site_ratio * rng.normal(size=(n_studies, 1))
            deviations = rng.lognormal(0, 0.15, (n_studies, 1)) * rng.normal(size=(n_studies, size))
            values = median * factors[unit] * np.exp(log_sd * (level + deviations))
            if has_wrong_unit and site == 0:
                values *= factors[unit] / factors[wrong_unit]
            quartiles = np.quantile(values, [0.25, 0.5, 0.75], axis=1).T
            labels = {"variable": variable, "grouped_by": "site", "group_name": str(site), "unit": unit}
            columns = {"dataset": np.arange(n_studies), "n_patients": int(size), "quartiles": quartiles}
            frames.append(pl.DataFrame(labels | columns))

    with tempfile.TemporaryDirectory() as temp_directory, duckdb.connect() as connection:
        (Path(temp_directory) / "patients.csv").write_text("age\n60\n")
        study = "datasets: {ward: {patients: {file: patients.csv, variables: {age: age}}}}"
        (Path(temp_directory) / "wardhouse.yml").write_text(study)
        connection.execute("set enable_progress_bar = false")
        load_raw_tables(load_study(Path(temp_directory)), connection, lambda _: None)
        project = InlineProject(connection)
        connection.register("simulated", pl.concat(frames))
        connection.execute(f"insert into {project.ref('int_site_distributions')} by name from simulated")
        return connection.sql(rf"""
            select unnest(regexp_extract(message, '''(\d+)'', (\w+)', ['study', 'variable']))
            from {project.ref("chk_site_units")}
        """).pl()


def main(n_studies: int = 500) -> None:
    for name, sizes in LAYOUTS.items():
        print(name)
        for ratio in (0, 0.25, 0.5):
            alarms = simulate_alarms(sizes, ratio, n_studies)
            print(f"  between-site ratio {ratio}: {alarms['study'].n_unique() / n_studies:.1%} of studies falsely stop")
        detected = simulate_alarms(sizes, 0.25, n_studies, has_wrong_unit=True)["variable"].to_list()
        print("  found:", ", ".join(f"{variable} {detected.count(variable) / n_studies:.0%}" for variable in VARIABLES))


if __name__ == "__main__":
    main()
