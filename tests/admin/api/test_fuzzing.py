"""Requests generated from the OpenAPI document. FUZZ_EXAMPLES=500 makes a longer run."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.db.samples import pool

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))


def fuzz(cases, token):
    statuses = set()

    @seed(1)
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(cases)
    def send(case):
        reply = case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)
        statuses.add(reply.status_code)

    send()
    return statuses


@pytest.mark.slow
def test_no_request_is_a_server_error(app, engine, token):
    pool(engine, 3)
    statuses = set()
    for result in schemathesis.openapi.from_dict(app.openapi()).get_all_operations():
        operation = result.ok()
        operation.app = operation.schema.app = app
        valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
        statuses |= fuzz(valid | invalid, token)
    assert statuses >= {200, 404, 422}
