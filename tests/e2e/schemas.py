"""Holds real output against the published schemas."""

import json

import jsonschema
from harness import ROOT


def closed(schema):
    """Readers must accept new keys, but ours must all be published."""
    if not isinstance(schema, dict):
        return schema
    rest = {key: closed(value) for key, value in schema.items()}
    return {**rest, "additionalProperties": False} if "properties" in schema else rest


def check_schema(name, document):
    files = {path.name: closed(json.loads(path.read_text())) for path in (ROOT / "docs" / "schema").iterdir()}
    own = f"{name}.schema.json"
    jsonschema.Draft202012Validator.check_schema(files[own])
    resolver = jsonschema.RefResolver(own, files[own], store=files)
    jsonschema.Draft202012Validator(files[own], resolver=resolver).validate(document)
