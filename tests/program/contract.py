"""Checks the server's replies against its OpenAPI document."""

import functools
import json
import re
from pathlib import Path

from jsonschema import Draft202012Validator

DOCUMENT = json.loads((Path(__file__).parents[2] / "src/server/openapi.json").read_text())
OPERATIONS = {
    (method.upper(), template): operation
    for template, item in DOCUMENT["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


def followed(node):
    if "$ref" not in node:
        return node
    return functools.reduce(dict.get, node["$ref"].split("/")[1:], DOCUMENT)


def closed(schema):
    """The schema with references followed, and no room for members that it does not name."""
    schema = dict(followed(schema))
    if "allOf" in schema:
        parts = [closed(part) for part in schema["allOf"]]
        return {
            "type": "object",
            "required": [name for part in parts for name in part.get("required", [])],
            "properties": {k: v for part in parts for k, v in part.get("properties", {}).items()},
            "additionalProperties": False,
        }
    if "properties" in schema:
        schema["properties"] = {name: closed(part) for name, part in schema["properties"].items()}
        schema.setdefault("additionalProperties", False)
    if "items" in schema:
        schema["items"] = closed(schema["items"])
    if "oneOf" in schema:
        schema["oneOf"] = [closed(part) for part in schema["oneOf"]]
    return schema


@functools.cache
def validator(schema_text):
    formats = Draft202012Validator.FORMAT_CHECKER
    return Draft202012Validator(closed(json.loads(schema_text)), format_checker=formats)


def sampled(value):
    """Validation is slow, so of a long list it sees about twenty items."""
    if isinstance(value, list):
        return [sampled(item) for item in value[:: max(1, len(value) // 20)]]
    if isinstance(value, dict):
        return {name: sampled(item) for name, item in value.items()}
    return value


def check_message(name, message):
    validator(json.dumps({"$ref": f"#/components/schemas/{name}"})).validate(sampled(message))


def check_reply(method, path, reply):
    for (verb, template), operation in OPERATIONS.items():
        if verb == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path):
            responses = operation["responses"]
            response = responses.get(str(reply.status), responses["default"])
            assert reply.status >= 400 or str(reply.status) in responses, (path, reply.status)
            if content := followed(response).get("content"):
                kind = reply.headers.get_content_type()
                assert kind in content, (path, reply.status, kind)
                if kind == "application/json":
                    validator(json.dumps(content[kind]["schema"])).validate(sampled(reply.json))
