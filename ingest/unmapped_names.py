"""Names the tests of a long table that have no mapping, and finds those that a study uses."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from ingest import dictionary
from ingest.datasets import Dataset
from ingest.documents import Document
from ingest.raw import MISSING_TOKENS
from ingest.readers.source import normalize_heading

# The prefix keeps these names apart from the dictionary's, whatever is added to it.
PREFIX = "unmapped_"
_MAX_LENGTH, _DIGEST_LENGTH = 48, 6
_SYMBOLS = str.maketrans({"%": " percent ", "#": " count ", "+": " plus ", "<": " under ", ">": " over "})
_MENTION = re.compile(rf"(?<![\w/.-]){PREFIX}[a-z0-9]+(?:_[a-z0-9]+)*(?![a-zA-Z0-9.])")


def get_test_key(test: str, unit: str | None) -> tuple[str, str]:
    """Return a key that is equal for all spellings of one `test` in one `unit`."""
    unit_key = dictionary.normalize_unit(unit or "")
    return normalize_heading(test), "" if unit_key in (*MISSING_TOKENS, "-") else unit_key


def create_variable_name(test: str, unit: str | None) -> str:
    """Return the name of `test` in `unit`. It depends on nothing else, so other tests and rows cannot change it."""
    text = " ".join(get_test_key(test, unit))
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).translate(_SYMBOLS)
    name = PREFIX + "_".join(re.findall("[a-z0-9]+", plain))
    if name != PREFIX and len(name) <= _MAX_LENGTH and plain.isascii():
        return name
    digest = hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
    return f"{name[: _MAX_LENGTH - _DIGEST_LENGTH - 1].rstrip('_')}_{digest}"


def list_mentioned_names(document: Document, datasets: Mapping[str, Dataset], model_paths: Iterable[Path]) -> list[str]:
    """Return the names of unmapped tests that occur in the study file or in `model_paths`.

    Which tests exist is known only once the files are read, which is after these names are validated.
    """
    if not any(table.include_unmapped_variables for dataset in datasets.values() for table in dataset.measurements):
        return []
    sections = {key: value for key, value in document.data.items() if key != "datasets"}
    own_keys = ("features", "outcomes", "default_values")
    own_sections = [entry.get(key) for entry in document.data["datasets"].values() for key in own_keys]
    texts = [repr([sections, own_sections]).replace(r"\n", " ")]
    texts += [path.read_text(encoding="utf-8", errors="replace") for path in model_paths]
    defined = {name for section in document.data.values() if isinstance(section, dict) for name in section}
    return sorted({name for text in texts for name in _MENTION.findall(text)} - defined)
