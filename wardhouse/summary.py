"""The summary that a build prints when it finishes."""

import json
import textwrap
from typing import Any

from wardhouse.output import format_table
from wardhouse.query import open_warehouse
from wardhouse.workspace import Workspace

_MAX_METRICS, _MAX_REASONS, _MAX_FINDINGS = 8, 6, 3

_DATASETS_SQL = """
    select dataset, count(*) as n_patients, any_value(is_synthetic) as is_synthetic,
        (select count(*) from audit.rejected_values as rejected where rejected.dataset = patients.dataset) as n_rejected
    from core.patients group by dataset order by dataset
"""
_FINDINGS_SQL = """
    select topic, finding from marts.findings where analysis = ?
    order by finding like 'Nothing could%', topic not like '%in_hospital', position
"""
_WARNINGS_SQL = "select message from audit.limit_checks where is_breached order by limit_number, subject"
_CHANGES_SQL = "select count(*) as n_moved, coalesce(any_value(changed_inputs), 'no input') from audit.metric_changes"
# A published model is shown on its intended outcome where the analysis has that, and else on one of the others.
_AUCS_SQL = """
    with aucs as (
        select metrics.*, metrics.outcome = (analyses.settings ->> 'outcome') as is_main
        from marts.metrics inner join marts.analyses using (analysis)
        left join marts.model_catalog as catalog
            on metrics.model = catalog.model and coalesce(catalog.analysis, metrics.analysis) = metrics.analysis
        where metrics.analysis = ? and metric = 'auc' and subgroup = 'all'
        qualify row_number() over (
            partition by metrics.model, metrics.dataset, evaluation
            order by is_main desc, estimate is null, metrics.outcome is distinct from catalog.outcome,
                metrics.outcome not like '%in_hospital', metrics.outcome
        ) = 1
    )
    select model, outcome, evaluation,
        printf('%.3f', estimate) || coalesce(printf(' (%.3f to %.3f)', ci_lower, ci_upper), ''),
        n_patients, n_events, reason
    from aucs order by is_main desc, evaluation = 'apparent', estimate desc nulls last, model
"""


def format_summary(workspace: Workspace) -> str:
    lines = []
    with open_warehouse(workspace.warehouse) as connection:
        for dataset, n_patients, is_synthetic, n_rejected in connection.sql(_DATASETS_SQL).fetchall():
            hint = " (see audit.rejected_values)" if n_rejected else ""
            kind = "SYNTHETIC " if is_synthetic else ""
            lines.append(f"{dataset}: {n_patients:,} {kind}patients, {n_rejected:,} rejected values{hint}")
        for dataset, note in connection.sql("select dataset, note from audit.notes order by all").fetchall():
            lines.append(_wrap_text(f"Note on {dataset}: {note}"))
        for name, kind, is_synthetic in connection.sql(
            "select analysis, kind, is_synthetic from marts.analyses order by 1"
        ).fetchall():
            lines += ["", f"{name} ({kind}{', SYNTHETIC data' if is_synthetic else ''})"]
            lines += _format_auc_lines(connection.execute(_AUCS_SQL, [name]).fetchall())
            lines += _format_finding_lines(connection.execute(_FINDINGS_SQL, [name]).fetchall())
        lines += ["", *(f"Warning: {message}" for (message,) in connection.sql(_WARNINGS_SQL).fetchall())]
        [(n_changed, inputs)] = connection.sql(_CHANGES_SQL).fetchall()
        if n_changed:
            lines.append(f"{n_changed:,} metrics moved since the last build (audit.metric_changes). Changed: {inputs}.")
    return "\n".join([*lines, f"Published {workspace.warehouse}"])


def format_json_summary(workspace: Workspace) -> str:
    with open_warehouse(workspace.warehouse) as connection:

        def fetch_records(query: str) -> list[dict[str, Any]]:
            result = connection.sql(query)
            return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]

        [build] = fetch_records(
            "select build_id, built_at, format_version, is_synthetic from audit.builds where is_current"
        )
        summary = {
            "status": "published",
            "exit_status": 0,
            "warehouse": workspace.warehouse.resolve(),
            **build,
            "datasets": fetch_records(_DATASETS_SQL),
            "aucs": fetch_records("from marts.metrics where metric = 'auc' and subgroup = 'all' order by all"),
            "warnings": [row["message"] for row in fetch_records(_WARNINGS_SQL)],
            "changed_inputs": fetch_records("from audit.input_changes order by all"),
            "n_metrics_moved": fetch_records(_CHANGES_SQL)[0]["n_moved"],
        }
    return json.dumps(summary, indent=2, default=str)


def _format_auc_lines(rows: list[tuple]) -> list[str]:
    estimated = [row[:-1] for row in rows if row[3]]
    columns = ("model", "outcome", "evaluation", "AUC (95% CI)", "patients", "events")
    lines = [textwrap.indent(format_table(columns, estimated[:_MAX_METRICS]), "  ")] if estimated else []
    if len(estimated) > _MAX_METRICS:
        lines.append(f"  ... and {len(estimated) - _MAX_METRICS} more in marts.metrics")
    failed = {row[0]: row[-1] for row in rows if not row[3]}
    if len(failed) > _MAX_REASONS:
        return [*lines, f"  No AUC for {len(failed)} more; marts.metrics gives each reason."]
    return [*lines, *(_wrap_text(f"No AUC for {model}: {reason}") for model, reason in failed.items())]


def _format_finding_lines(rows: list[tuple[str, str]]) -> list[str]:
    """Format the first `_MAX_FINDINGS` of `rows`, and every finding on the inputs, which qualifies an AUC."""
    lines, other_count = [], 0
    for topic, finding in rows:
        is_required = topic.startswith(("missing in ", "default values", "prediction times"))
        other_count += not is_required
        if is_required or other_count <= _MAX_FINDINGS:
            lines.append(_wrap_text(finding))
    if other_count > _MAX_FINDINGS:
        lines.append(f"  ... and {other_count - _MAX_FINDINGS} more in marts.findings")
    return lines


def _wrap_text(text: str) -> str:
    return textwrap.fill(text, 110, initial_indent="  ", subsequent_indent="    ")
