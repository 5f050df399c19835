"""Window outcomes on random histories, against a plain reading of the rules."""

import random
from datetime import datetime, timedelta
from math import inf

from tests.studies import InlineStudy, write_study

INDEX = datetime(2020, 3, 1, 12)
DETERIORATION = {"high_flow", "ventilation", "death"}
OUTCOMES = {
    "death_1d": ({"death"}, 24, False),
    "death_28d": ({"death"}, 28 * 24, False),
    "death_in_hospital": ({"death"}, inf, True),
    "death_in_hospital_28d": ({"death"}, 28 * 24, True),
    "deterioration_7d": (DETERIORATION, 7 * 24, False),
    "deterioration_14d": (DETERIORATION, 14 * 24, False),
    "deterioration_in_hospital": (DETERIORATION, inf, True),
    "discharge_28d": ({"discharge"}, 28 * 24, False),
}


def generate_history(rng):
    """Hours from the index time, crowded around the horizons."""

    def draw_hour():
        return max(0, 24 * rng.choice([0, 1, 3, 7, 14, 28, 40]) + rng.choice([-13, -1, 0, 0, 1, 13]))

    kinds = rng.choices(["oxygen", "high_flow", "ventilation", "discharge", "discharge"], k=rng.randrange(4))
    return [(draw_hour(), kind) for kind in kinds + ["death"] * (rng.random() < 0.4)], draw_hour()


def compute_expected_outcome(events, last_contact, targets, horizon, in_hospital, assume_event_free):
    def find_first_hour(kinds):
        return min((hour for hour, kind in events if kind in kinds), default=inf)

    death, discharge = find_first_hour({"death"}), find_first_hour({"discharge"})
    if death < inf and (discharge + 12) // 24 >= (death + 12) // 24:
        discharge = inf
    risk_ends = min(death, discharge) if in_hospital else death
    event = discharge if targets == {"discharge"} else find_first_hour(targets)
    followed = max([last_contact, *(hour for hour, _ in events)])
    if event < inf and event <= min(horizon, risk_ends):
        return 1, "event", event
    if risk_ends < inf and risk_ends <= horizon:
        return 0, "competing", risk_ends
    if followed >= horizon or (assume_event_free and horizon < inf):
        return 0, "event_free", horizon
    return None, "censored", followed


def test_window_outcomes_match_the_rules_in_any_row_order(tmp_path):
    rng = random.Random(7)
    histories = [generate_history(rng) for _ in range(400)]
    patients = [f"{i},{INDEX},{INDEX + timedelta(hours=seen)}" for i, (_, seen) in enumerate(histories)]
    rows = [f"{i},{INDEX + timedelta(hours=h)},{kind}" for i, (events, _) in enumerate(histories) for h, kind in events]
    study, files, expected = "datasets:", {}, {}
    for rule in ("censored", "event_free"):
        study += f"""
          {rule}:
            after_follow_up: {rule}
            patients: {{file: {rule}.csv, id: id, index_time: admitted, follow_up_end: seen}}
            events: {{file: {rule}_events.csv, id: id, time: at, event: what}}"""
        files[f"{rule}_csv"] = "\n".join(["id,admitted,seen", *rng.sample(patients, len(patients))])
        files[f"{rule}_events_csv"] = "\n".join(["id,at,what", *rng.sample(rows, len(rows))])
        expected |= {
            (rule, str(i), name): compute_expected_outcome(*history, *outcome, assume_event_free=rule == "event_free")
            for i, history in enumerate(histories)
            for name, outcome in OUTCOMES.items()
        }
    found = InlineStudy(write_study(tmp_path, study, **files)).fetch_rows(
        "select dataset, patient_id, outcome, value, ending, round(days * 24, 6) from {outcomes}"
    )
    assert {row[:3]: row[3:] for row in found if row[2] in OUTCOMES} == expected
    assert {ending for _, ending, _ in expected.values()} == {"event", "competing", "event_free", "censored"}
