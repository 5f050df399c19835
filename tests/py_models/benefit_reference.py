"""The results and the data of tests/reference/benefit.R."""

import json
from pathlib import Path

import numpy as np

R = json.loads((Path(__file__).parents[1] / "reference" / "benefit.json").read_text())
DATA = {name: np.array(column) for name, column in R["data"].items()}
