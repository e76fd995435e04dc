"""schemathesis makes up requests from the schema. Their addresses name real things."""

import json
import os
import re

import pytest
import requests
import schemathesis
from django.db import transaction
from hypothesis import Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.api import schema
from tests.worldream.routes import filled, furnish

EXAMPLES, GROUPS = int(os.environ.get("TEST_EXAMPLES", 3)), 2
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def address_of(operation, case, values, tale):
    names = re.findall(r"{(\w+)}", operation.path)
    made_up = {name: case.path_parameters[name] for name in names if name not in values}
    route = re.sub(r"{(\w+)}", r"<handle:\1>", operation.path[1:])
    return filled(route, values | made_up, tale).partition("?")[0]


@pytest.mark.one_database
@pytest.mark.parametrize("group", range(GROUPS))
def test_no_request_is_a_server_error_or_departs_from_the_schema(tale, model, group):
    values = furnish(tale)
    operations = [
        found.ok() for found in schemathesis.openapi.from_dict(schema()).get_all_operations()
    ]
    assert len(operations) > 140

    for operation in operations[group::GROUPS]:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(operation.as_strategy())
        def attempt(case):
            sent = case.as_transport_kwargs(base_url="http://testserver")
            query = {
                k: v for k, v in (case.query or {}).items() if k not in ("world", "simulation")
            }
            with transaction.atomic():
                answer = tale.api.client.generic(
                    sent["method"],
                    address_of(case.operation, case, values, tale),
                    json.dumps(sent["json"]) if "json" in sent else "",
                    "application/json",
                    query_params=query,
                )
                content = answer.getvalue()
                transaction.set_rollback(True)
            headers = {name.lower(): [value] for name, value in answer.items()}
            asked = requests.Request(sent["method"], sent["url"]).prepare()
            response = schemathesis.Response(answer.status_code, headers, content, asked, 0, True)
            case.validate_response(response, checks=CHECKS)

        attempt()
