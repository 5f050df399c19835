"""What the dbt Python models call: it turns relations into cohorts, and results into one relation."""

from wardhouse.bridge.numba_cache import configure_numba_cache

configure_numba_cache()  # plain `dbt build` and Dask workers enter here
