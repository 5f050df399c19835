import json
import pickle

import numpy as np
import pytest

from py_models.stats.errors import NotComputable
from py_models.stats.estimates import withhold_interval
from py_models.tables.messages import Count, Message, Source, Statistic, join_messages
from py_models.tables.results import Results


def build_message():
    source = Source("metrics", {"metric": "auc"})
    values = {"name": "{crp}", "auc": Statistic(np.float64(0.8123)), "count": Count(np.int64(1234))}
    return Message("auc", "{name} has an AUC of {auc:.2f} in {count:,} patients", source, **values)


def test_a_message_keeps_its_values_through_an_error_and_a_worker():
    message = pickle.loads(pickle.dumps(str(NotComputable(build_message()))))
    assert message == "{crp} has an AUC of 0.81 in 1,234 patients"
    assert message.to_document() == build_message().to_document()


def test_an_untyped_number_is_refused():
    with pytest.raises(TypeError, match="count must be a Count"):
        Message("size", "{count} patients", count=3)


def test_results_record_the_typed_values_of_a_reason():
    results = Results()
    results.add_row("metrics", reason=join_messages("; ", [build_message(), None, "no interval"]))
    tables = results.to_frames()
    [(text, _, document)] = tables["messages"].rows()
    assert text == tables["metrics"]["reason"].item() == "{crp} has an AUC of 0.81 in 1,234 patients; no interval"
    assert json.loads(document)["values"]["part_0"]["value"]["values"]["count"] == {"type": "count", "value": 1234}


def test_a_withheld_interval_keeps_the_typed_values_of_its_reason():
    reason = withhold_interval({"reason": build_message()}, np.array([0.0, 0, 1]))["reason"]
    assert reason.endswith("1,234 patients; no interval: too few events")
    assert reason.values["part_0"].values["count"] == Count(1234)
