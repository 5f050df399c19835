import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from py_models.tables.results import Results
from wardhouse.bridge.cache import AnalysisCache, evict_stale_entries


def test_an_analysis_runs_again_only_when_what_it_is_given_changes(tmp_path):
    seeds_run = []

    def run_analysis(patients, scores, *, seed, workers):
        seeds_run.append(seed)
        results = Results()
        results.add_row("metrics", metric="mean", estimate=patients["age"].mean() + scores.sum())
        return results.to_frames()

    def run_cached(age=60.0, score=1.0, seed=1):
        return AnalysisCache(tmp_path, "fit").get_or_compute(
            run_analysis, pl.DataFrame({"age": [age]}), np.array([score]), seed=seed
        )

    first, second = run_cached(), run_cached()
    assert seeds_run == [1]
    for table, frame in first.items():
        assert_frame_equal(second[table], frame)
    assert [run_cached(**change)["metrics"]["estimate"][0] for change in ({"age": 61.0}, {"score": 3.0})] == [62, 63]
    run_cached(score=3.0, seed=2)
    assert seeds_run == [1, 1, 1, 2]

    [cache_file] = tmp_path.iterdir()
    cache_file.write_bytes(b"cut short")
    assert run_cached(score=3.0, seed=2)["metrics"]["estimate"][0] == 63
    evict_stale_entries(tmp_path, ["another"])
    assert not list(tmp_path.iterdir())


def test_an_interrupted_run_resumes_from_its_finished_analyses(tmp_path):
    started = []

    def run_analysis(name, *, workers):
        started.append(name)
        if started == ["first", "second"]:
            raise KeyboardInterrupt
        results = Results()
        results.add_row("findings", topic=name)
        return results.to_frames()

    def run_analyses(names=("first", "second", "third")):
        evict_stale_entries(tmp_path, names)
        return [
            AnalysisCache(tmp_path, name).get_or_compute(run_analysis, name)["findings"]["topic"].item()
            for name in names
        ]

    with pytest.raises(KeyboardInterrupt):
        run_analyses()
    assert run_analyses() == ["first", "second", "third"]
    assert started == ["first", "second", "second", "third"]
