"""Finds the rows and columns of a table that describe samples or features, and hold no readings."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ingest.heading_units import is_unit
from ingest.omics.plates import Readings

# Patterns for a name reduced to its lower-case letters and digits.
ROW_NUMBER = (
    r"(row|line|record|serial|seq|s|sl|sr|lfd)?(no|nr|num|number|nummer|n[uú]mero|num[eé]ro)"
    r"|row|index|idx|obs|unnamed\d+|序号|编号|番号|번호"
)
# The row names of a data frame of R or pandas.
FRAME_INDEX = "rownames|indexlevel0"
IDENTIFIER = (
    rf"id|name|mrn|barcode|idref|symbol|{FRAME_INDEX}"
    r"|(sample|patient|subject|participant|person|record|study|specimen|library"
    r"|gene|transcript|protein|probe|probeset|feature|compound|metabolite|analyte|peak|target|entrez|entrezgene|ensembl|ensemblgene"
    r"|hgnc|uniprot|olink|hmdb|kegg|pubchem|refseq)(id|ids|no|number|name|names|symbol|code)?"
)
_FEATURE_ANNOTATION = (
    r"chr|chrom|chromosome|start|end|strand|position|(gene|transcript|effective|exon)?length|(gene)?(bio)?type"
    r"|description|accession|formula|mass|mz|rt|retentiontime|(super|sub)?pathway|units?|lod|lloq|uloq"
    r"|basemean|aveexpr|logfc|log2fc|log2foldchange|lfcse|pvalue|padj|adjpval|qvalue|fdr"
)
_SAMPLE_ANNOTATION = (
    r"(plate|batch|well|lane|run|visit|site|cent(er|re))(id|no|number)?|(run|injection)?order|rin|qcwarning|sampletype"
    r"|date|day|time|timepoint|comments?|remarks?|notes?|age|sex|gender|bmi|group|class|label|arm|cohort|treatment"
    r"|condition|diagnosis|severity|status|outcome|died|death"
)
# Olink's internal controls, in exports that have no AssayType column.
_CONTROL_ASSAY = r"(inc|det|ext|amp)ctrl\d*|(incubation|detection|extension|amplification)control\d*"
_ANNOTATION = "|".join([ROW_NUMBER, IDENTIFIER, _FEATURE_ANNOTATION, _SAMPLE_ANNOTATION, _CONTROL_ASSAY])
# Nitric oxide and advanced glycation end products, in exactly this case.
_ANALYTES = ("NO", "AGE")
# Assay units that no clinical variable has.
_ASSAY_UNIT = re.compile(r"[fpnuµμm]M|(?i:npx|rfu|a\.u\.|(copies|counts)/[uµμm]?l)")

_EDGE_COUNT = 10
_MIN_SEQUENCE_LENGTH = 10
_MIN_INDICATOR_LENGTH = 20
_MAX_GAP_RATIO = 10
_SUBSAMPLE_SIZE = 64


def match_names(names: pl.Series, pattern: str) -> pl.Series:
    """Return whether each of `names`, reduced to its letters and digits, fully matches `pattern`."""
    return names.str.to_lowercase().str.replace_all(r"[\W_]+", "").str.contains(f"^(?:{pattern})$").fill_null(False)


def is_annotation_name(names: pl.Series) -> pl.Series:
    is_number_sign = names.str.contains(r"^(#|№|[Nn][°º]|\.\.\.\d+)$").fill_null(False)
    return (match_names(names, _ANNOTATION) | is_number_sign) & ~names.is_in(_ANALYTES).fill_null(False)


def parse_unit(text: str | None) -> str | None:
    """Return the unit of measurement that is all of `text`, without brackets. A single letter may be a name."""
    unit = (text or "").strip("()[] ")
    return unit if not (len(unit) == 1 and unit.isalpha()) and (is_unit(unit) or _ASSAY_UNIT.fullmatch(unit)) else None


def is_row_number(values: NDArray[np.floating]) -> bool:
    """Whether `values` count up in steps of one, from 0 or 1."""
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def find_row_numbers(values: Readings) -> list[int]:
    """Return the indices of the items of `values` (items, observations) that number the observations.

    An item that counts in steps of one is found anywhere. One that was filtered or sorted after numbering is found
    among the first and last items only, since one of thousands of genes could look like it by chance.
    """
    if values.shape[1] < _MIN_SEQUENCE_LENGTH:
        return []
    consecutive = np.flatnonzero((np.diff(values[:, :_MIN_SEQUENCE_LENGTH]) == 1).all(axis=1))
    max_gap_ratio = np.inf if is_continuous(values) else _MAX_GAP_RATIO
    candidates = {*consecutive.tolist(), *_get_edge_indices(len(values))}
    found = [index for index in sorted(candidates) if _is_numbering(values[index], max_gap_ratio)]
    # In a matrix of ranks, every item looks like a row number.
    return found if len(found) <= len(candidates) / 2 else []


def find_indicators(values: Readings) -> list[int]:
    """Return the indices of 0/1 and 1/2 codes among the first and last of continuous features (features, samples)."""
    if values.shape[1] < _MIN_INDICATOR_LENGTH or not is_continuous(values):
        return []
    levels = {index: set(values[index][~np.isnan(values[index])]) for index in _get_edge_indices(len(values))}
    return [index for index, found in levels.items() if found in ({0, 1}, {1, 2})]


def is_continuous(values: Readings) -> bool:
    """Whether over half of the values other than zero have a fractional part, by a sample of rows and columns."""
    subsample = subsample_columns(subsample_columns(values).T)
    subsample = subsample[np.isfinite(subsample) & (subsample != 0)]
    return bool(np.count_nonzero(subsample % 1) > len(subsample) / 2)


def subsample_columns(values: Readings) -> Readings:
    """Return evenly spaced columns of `values`, so that a test's cost does not grow with the matrix."""
    return values[:, :: max(values.shape[1] // _SUBSAMPLE_SIZE, 1)]


def _get_edge_indices(count: int) -> list[int]:
    return sorted({*range(min(_EDGE_COUNT, count)), *range(max(count - _EDGE_COUNT, 0), count)})


def _is_numbering(values: Readings, max_gap_ratio: float) -> bool:
    if not np.isfinite(values).all() or (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    steps, span = np.diff(values), np.ptp(values) + 1
    is_sorted = (steps > 0).all() or (steps < 0).all()
    return bool(span <= max_gap_ratio * len(values) if is_sorted else span == len(values) and values.min() in (0, 1))
