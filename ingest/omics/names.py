"""Assigns each feature a model input name, and resolves names to features."""

from collections.abc import Collection, Iterable, Mapping

import polars as pl

from ingest import dictionary
from ingest.errors import format_suggestion
from ingest.mappings import RESERVED_NAMES
from ingest.omics.plates import NO_PANEL

_SCOPE_COLUMNS = ("assay", "panel")
# Each of a protein's several Olink assays has its OlinkID at the end of its name.
_PROTEIN = pl.col("feature").str.strip_suffix(("_" + pl.col("olink_id")).fill_null(""))


def normalize_names(names: pl.Expr) -> pl.Expr:
    """Normalise `names`, so that IL-6 and il6 equal IL6.

    A separator between digits is kept: KRTAP1-1 is not KRTAP11.
    """
    separators = r"[\s_.\-\u2010-\u2015]+"
    return (
        names.str.normalize()
        .str.to_uppercase()
        .str.replace_all(rf"(\d){separators}(\d)", "${1}\0${2}")
        .str.replace_all(separators, "")
    )


def _load_aliases() -> pl.DataFrame:
    """Return each spelling in the seed, including the gene's own name, with the gene's key."""
    seed = pl.DataFrame(dictionary.read_seed("feature_aliases"))
    spellings = pl.concat([seed, seed.with_columns(alias="gene")]).unique(maintain_order=True)
    return spellings.select("alias", spelling=normalize_names(pl.col("alias")), key=normalize_names(pl.col("gene")))


def compute_feature_key(names: pl.Expr) -> pl.Expr:
    """Return a key that is equal for all `names` of one gene or protein."""
    return normalize_names(names).replace(dict(_load_aliases().select("spelling", "key").iter_rows()))


def match_features(name: str, features: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `features` that match `name`. Within a matrix, an exact match excludes the others."""
    [key] = pl.select(compute_feature_key(pl.lit(name))).to_series()
    is_exact = pl.col("feature") == name
    spelling = normalize_names(pl.lit(name))
    is_assay = pl.col("olink_id").is_not_null() & (
        (pl.col("olink_id") == spelling)
        | (normalize_names(pl.when(pl.col("olink_id").is_not_null()).then("feature")) == spelling)
    )
    return features.filter((pl.col("key") == key) | is_assay).filter(is_exact | ~is_exact.any().over("matrix_id"))


class FeatureNames:
    """`features` has matrix_id, assay, panel, feature, unit and olink_id. An assay is the same in every dataset."""

    def __init__(self, features: pl.DataFrame, variables: Collection[str]) -> None:
        self._reserved = {name.lower(): name for name in (*RESERVED_NAMES, *variables)}
        keyed = features.with_columns(key=compute_feature_key(_PROTEIN))
        # Two features of one matrix are distinct, even if their normalised names are equal.
        has_key_collision = pl.col("is_alike").any().over(*_SCOPE_COLUMNS, "key")
        keyed = keyed.with_columns(is_alike=pl.len().over("matrix_id", "key") > 1)  # nested windows are slow
        keyed = keyed.with_columns(identity=pl.when(has_key_collision).then("feature").otherwise("key"))
        first_name = pl.col("feature").first().over(*_SCOPE_COLUMNS, "identity").str.replace_all('"', "'")
        is_available = ~first_name.str.to_lowercase().is_in(list(self._reserved))
        self.features = keyed.with_columns(
            input_name=pl.when(is_available & (pl.struct(_SCOPE_COLUMNS).n_unique().over("key") == 1))
            .then(first_name)
            .when(pl.col("panel").n_unique().over("assay", "key") == 1)
            .then(pl.concat_str("assay", first_name, separator="."))
            .otherwise(pl.concat_str(*_SCOPE_COLUMNS, first_name, separator="."))
        )

    def find_input_name(self, name: str) -> str:
        """Return the input name of the single feature that `name` refers to."""
        found = self.features.filter(pl.col("input_name") == name)
        for prefix, scope in self._iterate_scopes(name) if found.is_empty() else []:
            found = pl.concat([found, match_features(name[len(prefix) :], scope)])
        choices = found["input_name"].unique(maintain_order=True).to_list()
        if not choices:
            known = [*self._reserved.values(), *self._list_similar_names(name)]
            raise ValueError(f"there is no variable or feature '{name}'. {format_suggestion(name, known)}")
        if len(choices) > 1:
            raise ValueError(f"'{name}' could be more than one feature; write {' or '.join(choices)}.")
        if name.lower() in self._reserved or '"' in name:
            conflict = (
                f"; '{self._reserved[name.lower()]}' is a clinical variable" if name.lower() in self._reserved else ""
            )
            raise ValueError(f"write {choices[0]} for the feature '{name}'{conflict}.")
        return str(choices[0])

    def build_table(self, renamed: Mapping[str, str]) -> pl.DataFrame:
        """Return a row for each feature, in order, with its input name and all of its aliases."""
        synonyms = _load_aliases().group_by("key", maintain_order=True).agg("alias")
        name_columns = [pl.col("feature"), pl.col("input_name"), pl.col("input_name").replace(renamed), pl.col("alias")]
        normalized = normalize_names(pl.col("feature")).str.replace_all("\0", "-")
        return self.features.join(synonyms, "key", how="left", maintain_order="left").select(
            "matrix_id",
            "feature",
            input_name=pl.col("input_name").replace(renamed),
            names=pl.concat_list(
                *name_columns[:3],
                normalized,
                name_columns[3].fill_null([]),
                _PROTEIN,
                pl.coalesce("olink_id", "feature"),
            ).list.unique(maintain_order=True),
            unit="unit",
            olink_id="olink_id",
        )

    def _iterate_scopes(self, name: str) -> Iterable[tuple[str, pl.DataFrame]]:
        """Yield the scopes to search: all for `IL6`, an assay for `olink.IL6`, a panel for `olink.neuro.IL6`."""
        yield "", self.features
        for assay, panel in self.features.select(_SCOPE_COLUMNS).unique(maintain_order=True).iter_rows():
            in_assay = pl.col("assay") == assay
            if name.startswith(f"{assay}."):
                yield f"{assay}.", self.features.filter(in_assay)
            if panel != NO_PANEL and name.startswith(f"{assay}.{panel}."):
                yield f"{assay}.{panel}.", self.features.filter(in_assay, pl.col("panel") == panel)

    def _list_similar_names(self, name: str) -> list[str]:
        """Return a shortlist of names for a suggestion. Fuzzy matching against a whole genome would take seconds."""
        names = pl.concat([self.features["input_name"], self.features["feature"]])
        return (
            names.filter((names.str.len_chars().cast(int) - len(name)).abs() <= 2).unique(maintain_order=True).to_list()
        )
