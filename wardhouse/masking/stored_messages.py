"""Reads `audit.messages`: the template and typed values behind each text that the tables hold."""

import json
from collections import defaultdict

import duckdb

from py_models.tables.messages import Message
from wardhouse.tables.catalog import Catalog

_ELIGIBILITY_RULE = "eligibility_rule"
# Version 0.1.0 stored no messages. Only these prefixes mark the eligibility rules in its `audit.attrition`.
_RELEASED_RULES_QUERY = """
    select distinct analysis, reason from audit.attrition
    where reason ^@ 'does not meet: ' or reason ^@ 'not known whether: '
"""


class StoredMessages:
    def __init__(self, connection: duckdb.DuckDBPyConnection, catalog: Catalog) -> None:
        self._messages: dict[tuple[str | None, str], list[Message]] = defaultdict(list)
        if "audit.messages" in catalog:
            rows = connection.sql("select analysis, message, document from audit.messages order by all")
            for analysis, text, document in rows.fetchall():
                self._messages[analysis, text].append(Message.from_document(json.loads(document)))
        elif "reason" in catalog.get("audit.attrition", {}):
            for analysis, text in connection.sql(_RELEASED_RULES_QUERY).fetchall():
                template = text.replace("{", "{{").replace("}", "}}")
                self._messages[analysis, text].append(Message(_ELIGIBILITY_RULE, template))

    def find_messages(self, text: str, analysis: str | None) -> list[Message]:
        """Return the messages that read as `text`: those of `analysis`, and those of the datasets."""
        return [message for owner in {analysis, None} for message in self._messages.get((owner, text), [])]

    def list_eligibility_reasons(self) -> list[str]:
        """Return the reasons in `audit.attrition` that quote an eligibility rule of the study."""
        return [text for (_, text), messages in self._messages.items() if messages[0].code == _ELIGIBILITY_RULE]
