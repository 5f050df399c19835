"""Reads the `comorbidities` seed as feature definitions: one for each condition, and one for each index."""

import re
from collections import defaultdict
from functools import cache

from ingest.dictionary import read_seed
from py_models.model.features import FeatureDefinition


@cache
def get_comorbidity_features() -> dict[str, FeatureDefinition]:
    features, terms = {}, defaultdict(list)
    for row in read_seed("comorbidities"):
        index = row["comorbidity_index"]
        name = f"{index}_{row['condition']}"
        codes = {system: _expand_prefixes(row[system]) for system in ("icd9", "icd10")}
        features[name] = FeatureDefinition(codes=codes, scope="person", description=row["description"])
        condition = f"{name} and not {index}_{row['superseded_by']}" if row["superseded_by"] else name
        if weight := int(row["weight"]):
            terms[index].append(f"{weight} * ({condition})::integer")
    for index, summands in terms.items():
        features[f"{index}_index"] = FeatureDefinition(
            sql=" + ".join(summands), unit="points", description=f"{index.title()} comorbidity index"
        )
    return features


def _expand_prefixes(text: str) -> list[str]:
    """Return a pattern for each prefix in `text`, where `I47-I49` is I47, I48 and I49."""
    return [
        f"{letter}{number:0{len(first)}}*"
        for letter, first, last in re.findall(r"([A-Z]?)(\d+)(?:-\1(\d+))?", text)
        for number in range(int(first), int(last or first) + 1)
    ]
