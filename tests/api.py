"""An API client that holds every answer against the OpenAPI schema."""

import json
import re
from functools import cache
from urllib.parse import urlsplit

from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from jsonschema import Draft202012Validator

from core import tokens


@cache
def schema():
    return json.loads(json.dumps(SchemaGenerator().get_schema(public=True), default=str))


def operation(method, path):
    matches = (t for t in schema()["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", t), path))
    template = min(matches, key=lambda t: t.count("{"), default=None)
    return template and schema()["paths"][template].get(method.lower())


class Api:
    def __init__(self, user=None):
        self.user = user
        secret = user and tokens.issue_token(user=user, name="tests").secret
        self.headers = {"Authorization": f"Bearer {secret}"} if user else {}
        self.client = Client(headers=self.headers)

    def send(self, method, path, body=None, **headers):
        payload = "" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        response = self.client.generic(
            method, f"/api{path}", payload, "application/json", headers=headers
        )
        if described := operation(method, f"/api{urlsplit(path).path}"):
            status = response.status_code
            answer = described["responses"]["4XX" if 400 <= status < 500 else str(status)]
            if response.content or "content" in answer:
                shape = answer["content"]["application/json"]["schema"]
                Draft202012Validator({**shape, "components": schema()["components"]}).validate(
                    response.json()
                )
        return response

    def expect(self, status, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code == status, response.content.decode()[:2000]
        return response.json() if response.content else None

    def get(self, path, status=200):
        return self.expect(status, "GET", path)

    def post(self, path, body=None, status=201):
        return self.expect(status, "POST", path, body)

    def put(self, path, body, status=200):
        return self.expect(status, "PUT", path, body)

    def patch(self, path, body, status=200):
        return self.expect(status, "PATCH", path, body)

    def delete(self, path, body=None, status=204):
        return self.expect(status, "DELETE", path, body)
