"""What a result depends on, besides the data and the study file."""

import hashlib
import sys
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path


@cache
def get_versions() -> dict[str, str]:
    """Of Python and every installed package. Wardhouse's is a digest of its statistics, so that an edit counts too."""
    sources = "".join(path.read_text("utf-8") for path in sorted(Path(str(files("py_models"))).rglob("*.py")))
    # Of two copies of a package, the first is the one that is imported.
    metadata = [package.metadata for package in distributions()]
    by_package = {str(package["Name"]).lower(): package["Version"] for package in reversed(metadata)}
    by_package["python"] = f"{sys.version_info.major}.{sys.version_info.minor}"
    by_package["wardhouse"] = hashlib.sha256(sources.encode()).hexdigest()[:12]
    return dict(sorted(by_package.items()))
