"""Tries to recover patients' values and masked counts from a Parquet export and a report, and from nothing else.

    python -m tests.disclosure.recovery EXPORT_DIRECTORY REPORT_FILE

It imports nothing from Wardhouse.
"""

import html
import math
import re
import sys
from collections import defaultdict
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

MIN_COUNT = 5
EVALUATION = ("analysis", "model", "dataset", "outcome", "evaluation", "subgroup")
WHOLE = ("cohort", None)


def read_export(export_directory):
    return defaultdict(pl.DataFrame, {path.stem: pl.read_parquet(path) for path in export_directory.glob("*.parquet")})


def read_report(report_file):
    """Return the text of the page, its figures' labels and its embedded JSON."""
    page = re.sub(r"(?s)<style.*?</style>|<script>.*?</script>", " ", report_file.read_text(encoding="utf-8"))
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


def get_texts(tables, report):
    columns = (table[name] for table in tables.values() for name in table.select(pl.col(pl.String)).columns)
    return [report, *(text for column in columns for text in column.drop_nulls().unique())]


def get_numbers(tables, report):
    """Return every real number, in a column or inside any text."""
    columns = [table[name] for table in tables.values() for name in table.select(pl.col(pl.Float64)).columns]
    written = [float(number) for text in get_texts(tables, report) for number in re.findall(r"\d+\.\d+", text)]
    return np.unique(np.abs([*written, *(value for column in columns for value in column.drop_nulls())]))


class CountSystem:
    """The counts of an export as unknowns, with the equations that any reader of the table descriptions knows."""

    def __init__(self, tables):
        self.values, self.equations, self.masked = {}, [], set()
        self._add_flow(tables)
        self._add_characteristics(tables)
        self._add_metrics(tables)
        self._add_effects(tables)
        self._add_rates(tables)

    def get_recovered_counts(self):
        """Return each count that some cell masks and that the other cells determine."""
        recovered = {key: self.values[key] for key in self.masked & self.values.keys()}
        unknowns = list({key for equation in self.equations for key in equation if key not in self.values})
        indices = {key: index for index, key in enumerate(unknowns)}
        entries = [
            (row, indices[key], factor)
            for row, equation in enumerate(self.equations)
            for key, factor in equation.items()
            if key in indices
        ]
        if not entries:
            return recovered
        rows, columns, factors = zip(*entries, strict=True)
        matrix = coo_array((factors, (rows, columns)), shape=(len(self.equations), len(unknowns))).tocsr()
        constants = -np.array([self._sum_known(equation) for equation in self.equations])
        _, components = connected_components(abs(matrix.T) @ abs(matrix))
        for component in np.unique(components):
            members = np.flatnonzero(components == component)
            used = np.flatnonzero(abs(matrix[:, members]).sum(axis=1))
            block = matrix[used][:, members].toarray()
            inverse = np.linalg.pinv(block.T @ block, hermitian=True, rcond=1e-10) @ block.T
            is_determined = np.isclose(np.einsum("ij,ji->i", inverse, block), 1, atol=1e-7, rtol=0)
            for index, value in zip(members[is_determined], (inverse @ constants[used])[is_determined], strict=True):
                if unknowns[index] in self.masked:
                    recovered[unknowns[index]] = round(value)
        return recovered

    def get_false_equations(self):
        """Return the equations that the published counts contradict."""
        complete = (equation for equation in self.equations if equation.keys() <= self.values.keys())
        return [equation for equation in complete if abs(self._sum_known(equation)) > 1e-6]

    def _sum_known(self, equation):
        return sum(factor * self.values.get(key, 0) for key, factor in equation.items())

    def _observe(self, key, row, column):
        if row[column] is not None:
            self.values[key] = row[column]
        elif row["is_masked"]:
            self.masked.add(key)
        return key

    def _add_sum(self, total, parts):
        if parts != [total]:
            self.equations.append({total: 1, **dict.fromkeys(parts, -1)})

    def _add_share(self, share, part, whole):
        """A share of three decimals or fewer may be rounded. Any other is exact, and so is its denominator."""
        if share is not None and round(share, 3) != share:
            self.equations.append({part: 1, whole: -share})

    def _add_flow(self, tables):
        for row in tables["missingness"].iter_rows(named=True):
            size = self._observe(("dataset", row["dataset"]), row, "n_patients")
            available = self._observe(("dataset", row["dataset"], row["variable"]), row, "n_available")
            self._add_share(row["share_missing"] and round(1 - row["share_missing"], 12), available, size)
        self.exclusions, self.analysed = defaultdict(list), {}
        for (analysis, cohort), rows in tables["attrition"].group_by("analysis", "cohort"):
            before = ("dataset", rows["dataset"][0])
            for index, row in enumerate(rows.sort("step", "reason").iter_rows(named=True)):
                excluded = self._observe(("excluded", analysis, cohort, index, row["reason"]), row, "n_excluded")
                if row["step"] is None:
                    self.exclusions[analysis, cohort].append((row["model"], row["outcome"], row["reason"], excluded))
                    continue
                remaining = self._observe(("remaining", analysis, cohort, index), row, "n_remaining")
                self._add_sum(before, [remaining, excluded])
                before = remaining
                if row["step"] == 0 or row["reason"].startswith(("does not meet", "not known whether")):
                    eligible = remaining
            self._add_sum(eligible, [("size", analysis, cohort, *WHOLE)])
            self.analysed[analysis, cohort] = before, before == eligible

    def _add_characteristics(self, tables):
        groups, levels = defaultdict(set), defaultdict(set)
        for row in tables["baseline_characteristics"].iter_rows(named=True):
            cohort, variable, category = (row["analysis"], row["cohort"]), row["characteristic"], row["category"]
            group = WHOLE if row["grouped_by"] == "cohort" else (row["grouped_by"], row["patient_group"])
            cells = {"n_patients": ("size",), "n_available": ("available", variable, category == "exact values")}
            if category not in ("all", "exact values"):
                cells["n_in_category"] = ("level", variable, category)
            keys = {}
            for column, (kind, *rest) in cells.items():
                keys[column] = self._observe((kind, *cohort, *group, *rest), row, column)
                groups[(kind, *cohort, *WHOLE, *rest), row["grouped_by"]].add(keys[column])
            if "n_in_category" in keys:
                self._add_share(row["proportion"], keys["n_in_category"], keys["n_available"])
            if category not in ("all", "true"):
                part = keys.get("n_in_category", keys["n_available"])
                levels["available", *cohort, *group, variable, False].add(part)
        for total, parts in [*((total, parts) for (total, _), parts in groups.items()), *levels.items()]:
            self._add_sum(total, list(parts))
        tests = tables["outcome_group_tests"]
        if tests.height:  # with a level for the missing, a variable is available for everyone
            tests = tests.filter((pl.col("category") != "unknown").all().over("analysis", "characteristic"))
        for row in tests.iter_rows(named=True):
            for side, level in (("events", "1"), ("non_events", "0")):
                group = (row["analysis"], "main", f"outcome={row['outcome']}", level, row["characteristic"])
                available = self._observe(("available", *group, False), row, f"n_{side}")
                if row["category"] != "all":
                    self._add_share(row[f"mean_in_{side}"], ("level", *group, row["category"]), available)

    def _add_metrics(self, tables):
        parts = defaultdict(set)
        for name in ("metrics", "model_leaderboard"):
            for row in tables[name].iter_rows(named=True):
                if row.get("metric", "auc") != "auc" or (row["n_patients"] is None and not row["is_masked"]):
                    continue
                *labels, subgroup = (row[key] for key in EVALUATION)
                grouping, _, level = subgroup.partition("=")
                for column in ("n_patients", "n_events"):
                    key = self._observe((column, *labels, subgroup), row, column)
                    if level and grouping not in ("cohort", "day", "timepoint"):
                        parts[(column, *labels, "all"), grouping].add(key)
                if (
                    row["evaluation"] == "external"
                    and ("size", row["analysis"], "main", *WHOLE) in self.masked | self.values.keys()
                ):
                    self._link_to_cohort(row, labels, subgroup)
        for (total, _), keys in parts.items():
            self._add_sum(total, list(keys))

    def _link_to_cohort(self, row, labels, subgroup):
        """An evaluation has the cohort's patients, less those whom the flow leaves out of it."""
        cohort, size, events = (
            (row["analysis"], "main"),
            ("n_patients", *labels, subgroup),
            ("n_events", *labels, subgroup),
        )
        excluded = [
            key
            for model, outcome, reason, key in self.exclusions[cohort]
            if model in (None, row["model"]) and outcome in (None, row["outcome"]) and "only)" not in reason
        ]
        if row["n_patients"] == 0:
            return
        analysed, has_every_eligible = self.analysed[cohort]
        if subgroup == "all":
            self._add_sum(analysed, [size, *excluded])
        if not has_every_eligible:
            return
        if not excluded and subgroup == "all":
            self._add_sum(("size", *cohort, f"outcome={row['outcome']}", "1"), [events])
        elif not excluded and subgroup.startswith("site="):
            self._add_sum(("size", *cohort, "site", subgroup.removeprefix("site=")), [size])

    def _add_effects(self, tables):
        for row in tables["treatment_effects"].iter_rows(named=True):
            labels = tuple(row[key] for key in ("analysis", "model", "cohort", "outcome", "evaluation"))
            for arm in ("treated", "control") if row["evaluation"] != "split_sample" else ():
                size = self._observe(("arm", *labels, arm, row["benefit_group"]), row, f"n_{arm}")
                events = ("arm events", *labels, arm, row["benefit_group"])
                self._add_share(row[f"risk_{arm}"], events, size)
                if row[f"risk_{arm}"] is None and row["is_masked"] and row["odds_ratio"] is None:
                    self.masked.add(events)
                for kind in ("arm", "arm events") if row["benefit_group"] == "B1" and row[f"n_{arm}"] != 0 else ():
                    for groups in (("B", "NB"), ("B1", "B2", "B3")):
                        self._add_sum((kind, *labels, arm, "scored"), [(kind, *labels, arm, group) for group in groups])

    def _add_rates(self, tables):
        """The common denominator of a curve's exact sensitivities is its number of events."""
        for labels, points in get_roc_points(tables).items():
            event_count, other_count = (get_denominator(shares) for shares in zip(*points, strict=True))
            if event_count and ("n_events", *labels) not in self.values:
                self.values["n_events", *labels] = event_count
            if event_count and other_count and ("n_patients", *labels) not in self.values:
                self.values["n_patients", *labels] = event_count + other_count


def get_denominator(shares):
    """Return the least common denominator of `shares`, unless they are decimals or no simple fractions."""
    fractions = [Fraction(share).limit_denominator(5000) for share in shares]
    denominator = math.lcm(*(fraction.denominator for fraction in fractions))
    is_exact = all(abs(fraction - share) < 1e-11 for fraction, share in zip(fractions, shares, strict=True))
    return denominator if is_exact and 10_000 % denominator and denominator < 5000 else None


def get_roc_points(tables):
    """Return every published (sensitivity, specificity) of each evaluation, from any table."""
    points = defaultdict(set)
    frames = [tables["roc_curves"], tables["decision_curves"]]
    if tables["threshold_metrics"].height:
        rates = tables["threshold_metrics"].filter(pl.col("metric").is_in(["sensitivity", "specificity"]))
        frames.append(
            rates.pivot("metric", index=[*EVALUATION, "cutoff"], values="estimate", aggregate_function="first")
        )
    for frame in (frame for frame in frames if "sensitivity" in frame.columns):
        for *labels, sensitivity, specificity in (
            frame.select(*EVALUATION, "sensitivity", "specificity").drop_nulls().rows()
        ):
            points[tuple(labels)].add((sensitivity, specificity))
    return points


def is_small(count):
    return 1e-6 < abs(count) < MIN_COUNT - 1e-6


def get_small_differences(tables):
    """Return the pairs of curve points, of models and of horizons that differ by a few patients."""
    found = []
    areas = tables["metrics"].filter(metric="auc")
    sizes = {row[:-2]: row[-2:] for row in areas.select(*EVALUATION, "n_patients", "n_events").drop_nulls().rows()}
    for labels, points in get_roc_points(tables).items():
        patient_count, event_count = sizes.get(labels, (0, 0))
        for shares, size in zip(zip(*points, strict=True), (event_count, patient_count - event_count), strict=True):
            found += [("curve", labels, step) for step in np.diff(np.unique(shares)) * size if is_small(step)]
    for (one, first), (other, second) in combinations(sizes.items(), 2):
        is_same_event = re.sub(r"_\d+d$", "", one[3]) == re.sub(r"_\d+d$", "", other[3])
        if is_same_event and (one[0], one[2], *one[4:]) == (other[0], other[2], *other[4:]):
            found += [("evaluations", one, other) for a, b in zip(first, second, strict=True) if is_small(a - b)]
    cumulative = defaultdict(set)
    groups = tables["incidence_curves"].group_by("outcome", "analysis", "model", "cohort", "benefit_group", "arm")
    for (outcome, *labels), curve in groups:
        if size := curve.sort("days")["n_at_risk"][0]:  # where it is masked, the estimates are rounded
            cumulative[*labels, re.sub(r"_\d+d$", "", outcome)].update(curve["estimate"].drop_nulls() * size)
    for labels, counts in cumulative.items():
        found += [
            ("incidence", labels, step) for step in np.diff(sorted(counts)) if is_small(step) and step >= 1 - 1e-6
        ]
    return found


def get_revealing_texts(tables, report):
    """Return the reasons of rows whose patients are too few to count, and the sentences with a small count."""
    reasons = tables["metrics"].filter(
        "is_masked", pl.col("n_patients").is_null(), pl.col("estimate").is_null(), metric="auc"
    )
    small_count = re.compile(
        r"(?<![\w.,<])(?<!than )(?<!least )[1-4] (?:persons|patients|events|rows|values|samples)\b"
    )
    sentences = [match[0] for text in get_texts(tables, report) for match in small_count.finditer(text)]
    return [*reasons["reason"].drop_nulls().unique(), *sentences]


if __name__ == "__main__":
    exported, page_text = read_export(Path(sys.argv[1])), read_report(Path(sys.argv[2]))
    results = {
        "masked counts recovered": list(CountSystem(exported).get_recovered_counts().items()),
        "small differences": get_small_differences(exported),
        "revealing texts": get_revealing_texts(exported, page_text),
    }
    for title, items in results.items():
        print(f"{title}: {len(items)}", *items[:5], sep="\n  ")
    sys.exit(any(results.values()))
