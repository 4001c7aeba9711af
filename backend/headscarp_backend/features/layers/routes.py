"""Routes that upload, list, change and delete layers, and download their features."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from headscarp.features import Features
from headscarp.readers.options import INVENTORY_ROLES, LayerOptions, LayerRole
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.dependencies import AuthorizedLayer, AuthorizedProject
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.layers import service
from headscarp_backend.features.layers.colors import compute_value_colors
from headscarp_backend.features.layers.geojson_streams import stream_geojson
from headscarp_backend.features.layers.schemas import LayerChange, LayerView
from headscarp_backend.features.layers.service import LayerStatus
from headscarp_backend.features.layers.uploads import ReceivedLayerUpload, build_upload_body_schema
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.http.responses import GeoJsonResponse
from headscarp_backend.storage.orm import LayerVersionRecord

router = APIRouter(tags=["layers"])


@router.post("/projects/{project_id}/layers", status_code=202, openapi_extra=build_upload_body_schema())
def upload_layer(project: AuthorizedProject, upload: ReceivedLayerUpload, session: DatabaseSession) -> JobAccepted:
    """Store files and import them, as a new layer or with `replaces` as a layer's next version.

    The job's result is `{"layer_ids": [...]}`.
    """
    fields = upload.fields
    options = LayerOptions.model_validate(fields.option_values)
    job = service.create_layer_upload(session, project.id, upload.files, fields.role, options, fields)
    return JobAccepted(job_id=job.id)


@router.get("/projects/{project_id}/layers")
def list_layers(
    project: AuthorizedProject,
    session: DatabaseSession,
    page: Pagination,
    role: Annotated[list[LayerRole] | None, Query(description="Only layers with one of these roles.")] = None,
    status: Annotated[list[LayerStatus] | None, Query(description="Only layers with one of these statuses.")] = None,
) -> list[LayerView]:
    """List the project's layers in order of upload."""
    layers = [
        layer
        for layer in service.list_project_layers(session, project.id)
        if (not role or service.get_layer_role(layer) in role)
        and (not status or service.get_layer_status(layer) in status)
    ]
    return [LayerView.from_record(layer) for layer in page.paginate_sequence(layers)]


@router.get("/layers/{layer_id}")
def get_layer(layer: AuthorizedLayer) -> LayerView:
    """Return the layer with its audit. If its status is `needs_input`, the audit has the question."""
    return LayerView.from_record(layer)


@router.patch("/layers/{layer_id}", status_code=202)
def change_layer(body: LayerChange, layer: AuthorizedLayer, session: DatabaseSession) -> JobAccepted:
    """Answer a question or change an option, and import the stored files again."""
    return JobAccepted(job_id=service.reimport_layer(session, layer, body.role, body.option_values, body).id)


@router.delete("/layers/{layer_id}", status_code=204)
def delete_layer(layer: AuthorizedLayer, session: DatabaseSession) -> None:
    """Remove a layer from its project. Studies that used it are unchanged."""
    service.delete_layer(session, layer)


@router.get("/layers/{layer_id}/features.geojson", response_class=GeoJsonResponse, operation_id="layer_features")
def get_layer_features(layer: AuthorizedLayer, resources: AppResources) -> StreamingResponse:
    """Return the imported features of a vector layer, or the patches of a raster inventory, as GeoJSON."""
    version = layer.version
    if not version or LayerView.from_record(layer).preview != "features":
        raise ConflictError("no_features", f"“{layer.name}” is a raster, or is not read yet.")
    return stream_geojson(resources, [version], lambda features, _: _build_properties(version, features))


def _build_properties(version: LayerVersionRecord, features: Features) -> list[dict[str, object]]:
    values = features.values.tolist()
    if version.role in INVENTORY_ROLES:
        dates = [day and day.isoformat() for day in features.dates.tolist()]
        return [{"landslide": value > 0, "date": day} for value, day in zip(values, dates, strict=True)]
    if version.role in ("factor", "existing_map"):
        labels = dict(version.contents.labels)
        colors = compute_value_colors(version.contents, features.values).T.tolist()
        return [
            {"value": labels.get(value, value), "colour": "#" + bytes(color).hex()}
            for value, color in zip(values, colors, strict=True)
        ]
    return [{}] * len(features)
