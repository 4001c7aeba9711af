"""The OpenAPI document and the page that displays it. Both are public, because they contain no project data."""

import json
from functools import cache

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse

from headscarp_backend.http.idempotency import IDEMPOTENCY_HEADER, MAX_IDEMPOTENCY_KEY_LENGTH
from headscarp_backend.http.security import accepts_map_token
from headscarp_backend.settings import get_bundled_directory
from headscarp_backend.storage.orm import Json

_EXAMPLE_ID = "0b6f0c1e-5d0a-4c57-9a55-7f1d2f6f3a10"
_OTHER_EXAMPLE_ID = "7c1d8a52-3b9e-4f06-8d21-c4e5a9b0f677"
_EXAMPLE_TIME = "2026-03-14T09:30:00Z"
_EXAMPLE_LOCATION = {"lon": 73.42, "lat": 34.61}
_EXAMPLE_POINT = {"susceptibility": 0.71, "class": "high"}

# An example of every request body and of the main responses, by schema name. A test validates each against its schema.
SCHEMA_EXAMPLES: dict[str, object] = {
    "ProjectRequest": {"name": "My valley"},
    "LayerChange": {"crs": "EPSG:32717"},
    "StudySettings-Input": {"models": ["auto", {"name": "rf", "trees": 800}], "validation": "spatial", "seed": 1},
    "ScreeningSettings": {"intervals": 8},
    "Classing": {"method": "landslide_shares", "landslide_shares": [0.5, 0.8, 0.95]},
    "Place": _EXAMPLE_LOCATION,
    "Places": {"points": [_EXAMPLE_LOCATION, {"lon": 73.51, "lat": 34.58}]},
    "NewerInventory": {"inventory": _EXAMPLE_ID, "since": "2020-01-01"},
    "Changes": {"replace": {"land cover": _EXAMPLE_ID}},
    "StudyChange": {"name": "Corrected inventory"},
    "DensityRequest": {"radius": 2000},
    "EnvelopeRequest": {"runs": [_EXAMPLE_ID, _OTHER_EXAMPLE_ID], "labels": ["rockfall", "debris flow"]},
    "FactorRequest": {"factor": "slope"},
    "TokenSignIn": {"token": "hs_…"},
    "PasswordSignIn": {"name": "planner", "password": "a long phrase of your own"},
    "PasswordChange": {"password": "a long phrase of your own"},
    "PasswordReset": {"revoke_keys": True},
    "KeyRequest": {"name": "Nightly import", "scope": "write", "days": 90},
    "TokenChange": {"is_suspended": False},
    "MapTokenRequest": {"name": "QGIS"},
    "UserRequest": {"name": "planner"},
    "UserChange": {"is_disabled": True},
    "MemberRequest": {"name": "planner", "role": "viewer"},
    "MemberChange": {"role": "editor"},
    "Terms": {"title": "Landslide susceptibility of the upper valley", "rules": {"steep_slopes": [30, 45]}},
    "Amendment": {"note": "Adds the landslides of the last monsoon"},
    "VersionComparison": {"since": _EXAMPLE_ID},
    "Visibility": {"is_public": True},
    "Site": {"name": "Plot 12", "geometry": {"type": "Point", "coordinates": [73.42, 34.61]}},
    "Export": {"name": "report.pdf"},
    "SheetSettings": {"paper": "A1", "scale": 10000},
    "FigureSettings": {"subject": "factors", "factors": ["slope", "lithology"]},
    "JobAccepted": {"job_id": _EXAMPLE_ID},
    "StudyAccepted": {"id": _OTHER_EXAMPLE_ID, "job_id": _EXAMPLE_ID},
    "JobView": {
        "id": _EXAMPLE_ID,
        "project_id": _OTHER_EXAMPLE_ID,
        "kind": "study",
        "title": "Study",
        "status": "running",
        "progress": 40,
        "message": "Mapping",
        "result": None,
        "error": None,
        "created_at": _EXAMPLE_TIME,
        "started_at": _EXAMPLE_TIME,
        "seconds_left": 12,
    },
    "PointView": _EXAMPLE_POINT,
    "PointsView": {"points": [_EXAMPLE_POINT, {"susceptibility": None, "class": None}]},
    "Question": {
        "code": "no_crs",
        "text": "The file does not say what its coordinates mean. Which CRS are they in?",
        "options": ["crs"],
        "choices": [{"label": "WGS 84 / UTM zone 17S", "answer": {"crs": "EPSG:32717"}}],
        "likely": {"crs": "EPSG:32717"},
    },
    "Problem": {
        "type": "about:blank",
        "title": "Conflict",
        "status": 409,
        "code": "no_inventory",
        "detail": "The project has no landslide inventory. Upload one with the role inventory.",
    },
}


API_DESCRIPTION = f"""Landslide susceptibility maps.
Create a project, upload its layers, start a study, and read its runs.

- Send a key as `Authorization: Bearer KEY`.
- Slow work is answered with 202 and a `job_id`. `GET /jobs/{{job_id}}?wait=60` answers when the job ends.
- A request that creates something can be sent again safely if it has an `{IDEMPOTENCY_HEADER}`.
- Every error is an RFC 9457 problem document. Test its `code`, and show its `detail`.
"""

_STRING_SCHEMA = {"type": "string"}
_BINARY_SCHEMA = {"type": "string", "format": "binary"}
_FEATURE_COLLECTION_SCHEMA = {
    "type": "object",
    "required": ["type", "features"],
    "properties": {"type": {"const": "FeatureCollection"}, "features": {"type": "array", "items": {"type": "object"}}},
}
_MAP_TOKEN_SCHEME = {"type": "apiKey", "in": "query", "name": "token", "description": "It opens one project's maps."}
_IDEMPOTENCY_KEY_PARAMETER = {
    "name": IDEMPOTENCY_HEADER,
    "in": "header",
    "description": "A new UUID. For a day, the same request with this key gets the first answer and creates nothing.",
    "schema": _STRING_SCHEMA | {"minLength": 1, "maxLength": MAX_IDEMPOTENCY_KEY_LENGTH},
}


def build_openapi_schema(app: FastAPI) -> Json:
    """Return FastAPI's schema for `app`, extended with examples and with what middleware adds to each route."""
    schema = json.loads(json.dumps(app.openapi()), object_hook=_replace_uniform_tuple)
    schema["components"]["securitySchemes"]["MapToken"] = _MAP_TOKEN_SCHEME
    for name, model in schema["components"]["schemas"].items():
        if name in SCHEMA_EXAMPLES:
            model["examples"] = [SCHEMA_EXAMPLES[name]]
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            operation["summary"] = operation["summary"].capitalize()
            _describe_parameters(operation)
            _describe_contents(operation["responses"])
            _describe_headers(method, operation)
            if accepts_map_token(method, path):
                operation["security"].append({"MapToken": []})
    return schema


def _replace_uniform_tuple(schema: Json) -> Json:
    """Rewrite a tuple whose items have one type as a fixed-length array. Some clients misread `prefixItems`."""
    if (items := schema.get("prefixItems")) and items.count(items[0]) == schema.get("maxItems"):
        schema["items"] = schema.pop("prefixItems")[0]
    return schema


def _describe_parameters(operation: Json) -> None:
    for parameter in operation.setdefault("parameters", []):
        # Routes declare ids as strings, so that a malformed id gets the same 404 as an unknown one.
        if parameter["in"] == "path" and parameter["name"].endswith("_id"):
            parameter["schema"] = _STRING_SCHEMA | {"format": "uuid"}


def _describe_contents(responses: Json) -> None:
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    responses["4XX"] = {"description": "The request is refused, and `detail` says how to mend it.", "content": problem}
    responses["5XX"] = {"description": "The server cannot do it now. After 503, try again.", "content": problem}
    if success := responses.get("200"):
        for media_type, content in success.get("content", {}).items():
            if content.get("schema", _STRING_SCHEMA) == _STRING_SCHEMA:
                content["schema"] = (
                    _FEATURE_COLLECTION_SCHEMA if media_type == "application/geo+json" else _BINARY_SCHEMA
                )


def _describe_headers(method: str, operation: Json) -> None:
    responses = operation["responses"]
    if method == "get" and "200" in responses:
        _add_header(responses["200"], "ETag", "Send it back as `If-None-Match`.")
        responses["304"] = {"description": "It has not changed since the ETag in `If-None-Match`."}
    if any(parameter["name"] == "offset" for parameter in operation["parameters"]):
        _add_header(responses["200"], "X-Total-Count", "How many items all the pages hold.")
        _add_header(responses["200"], "Link", 'The next page, as `rel="next"`, unless this is the last.')
    if created := responses.get("201") or responses.get("202"):
        operation["parameters"].append(_IDEMPOTENCY_KEY_PARAMETER)
        _add_header(created, "Location", "The job to wait for, or else what was created, if it has an address.")
        _add_header(created, "Idempotent-Replayed", "`true` if this is the answer to an earlier request.")


def _add_header(response: Json, name: str, description: str) -> None:
    response.setdefault("headers", {})[name] = {"description": description, "schema": _STRING_SCHEMA}


router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
def get_schema(request: Request) -> Response:
    """Return the OpenAPI document of the application that received `request`."""
    return Response(_serialize_schema(request.app), media_type="application/json")


@router.get("/docs")
def get_docs_page() -> FileResponse:
    """Return the interactive API reference."""
    return FileResponse(get_bundled_directory("frontend") / "api-docs/index.html")


@cache
def _serialize_schema(app: FastAPI) -> str:
    return json.dumps(build_openapi_schema(app))
