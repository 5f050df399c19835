import numpy as np
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight

from py_models.stats.survival import LifeTable
from tests.py_models.validation_reference import CAUSE, DAYS


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # statsmodels' variance divides by zero at the last time
def test_cumulative_incidence_matches_statsmodels():
    expected = CumIncidenceRight(DAYS, CAUSE)
    assert LifeTable.from_follow_up(DAYS, CAUSE, np.unique(DAYS)).incidence == pytest.approx(expected.cinc[0])
