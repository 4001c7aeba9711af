"""Describe the public names of the REST API and the command line, and find incompatible changes between releases.

An interface maps each operation, schema and command to its members: routes, parameters, fields, options, arguments
and enumerated values. A member maps to True if it is an input that the caller must supply.
"""

import json
import subprocess
from pathlib import Path


def describe_interface(client, executable, environment=None):
    """Return the interface of the server behind `client` and of the `headscarp` script at `executable`."""
    script = Path(__file__).with_name("describe_commands.py")
    command = [Path(executable).with_name("python"), "-P", script, executable]
    commands = json.loads(subprocess.check_output(command, env=environment, cwd="/"))
    return describe_openapi(client.get_json("/openapi.json")) | commands


def describe_openapi(document):
    schemas, interface, input_schema_names = document["components"]["schemas"], {}, set()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            members = interface.setdefault(f"operation {operation['operationId']}", {})
            members[f"{method.upper()} {path}"] = False
            for parameter in operation.get("parameters", ()):
                name = f"{parameter['in']} parameter {parameter['name']}"
                members |= _describe_member(name, parameter.get("required", False), parameter["schema"], schemas)
            if body := operation.get("requestBody"):
                members["request body"] = body.get("required", False)
                _collect_schema_names(body, schemas, input_schema_names)
                for media_type, content in body["content"].items():
                    members[f"request body {media_type}"] = False
                    members |= _describe_fields(content["schema"], schemas, is_input=True)
    for name, schema in schemas.items():
        interface[f"schema {name}"] = _describe_fields(schema, schemas, is_input=name in input_schema_names)
    return interface


def find_incompatible_changes(recorded, current):
    """List the names in `recorded` that `current` lacks, and the inputs that only `current` requires."""
    changes = []
    for owner, recorded_members in recorded.items():
        if owner not in current:
            changes.append(f"{owner} is missing")
            continue
        changes += [f"{owner}: {name} is missing" for name in recorded_members if name not in current[owner]]
        changes += [
            f"{owner}: {name} became required"
            for name, is_required in current[owner].items()
            if is_required and not recorded_members.get(name)
        ]
    return changes


def _describe_fields(schema, schemas, *, is_input):
    members = {}
    for name, field_schema in schema.get("properties", {}).items():
        is_required = is_input and name in schema.get("required", ())
        members |= _describe_member(f"field {name}", is_required, field_schema, schemas)
    return members


def _describe_member(name, is_required, schema, schemas):
    return {name: is_required} | {f"{name} = {value}": False for value in _list_enum_values(schema, schemas)}


def _list_enum_values(schema, schemas):
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    values = [schema["const"]] if "const" in schema else list(schema.get("enum", ()))
    for child in (*schema.get("anyOf", ()), schema.get("items")):
        if child:
            values += _list_enum_values(child, schemas)
    return values


def _collect_schema_names(node, schemas, names):
    """Add to `names` every schema that `node` refers to, directly or transitively."""
    if isinstance(node, dict):
        if "$ref" in node and (name := node["$ref"].rpartition("/")[2]) not in names:
            names.add(name)
            _collect_schema_names(schemas[name], schemas, names)
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _collect_schema_names(child, schemas, names)
