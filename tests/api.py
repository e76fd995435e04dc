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


@cache
def routes():
    """A fixed word wins over a parameter, so those with the fewest parameters come first."""
    templates = sorted(schema()["paths"], key=lambda t: t.count("{"))
    return [(re.compile(re.sub(r"{\w+}", "[^/]+", t)), schema()["paths"][t]) for t in templates]


def operation(method, path):
    methods = next((methods for pattern, methods in routes() if pattern.fullmatch(path)), {})
    return methods.get(method.lower())


def inlined(shape, within=()):
    """Following a reference takes longer than checking what it leads to. Only cycles keep one."""
    if isinstance(shape, list):
        return [inlined(part, within) for part in shape]
    if not isinstance(shape, dict):
        return shape
    if shape.keys() == {"$ref"} and (name := shape["$ref"].rpartition("/")[2]) not in within:
        return inlined(schema()["components"]["schemas"][name], (*within, name))
    return {key: inlined(part, within) for key, part in shape.items()}


@cache
def validator(shape_as_json):
    shape = inlined(json.loads(shape_as_json))
    return Draft202012Validator({**shape, "components": schema()["components"]})


class Calls:
    """Whatever has a `send` gets these, each of which asserts the status."""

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


class Api(Calls):
    def __init__(self, user=None, **scope):
        self.user = user
        secret = user and tokens.issue_token(user=user, name="tests", **scope).secret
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
            if response.streaming:
                assert response["Content-Type"].partition(";")[0] in answer["content"]
                response.getvalue()  # which closes its file
            elif response.content or "content" in answer:
                shape = answer["content"]["application/json"]["schema"]
                validator(json.dumps(shape)).validate(response.json())
        return response
