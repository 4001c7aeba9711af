"""The routes that list, draw and search the reference layers of a publication's project.

Those on `public_router` need no login if the publication is public, and then serve only the public layers.
"""

import uuid
from operator import itemgetter
from typing import Annotated

import numpy as np
import shapely
from fastapi import APIRouter, Depends, Query

from headscarp.errors import InputError
from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.accounts.dependencies import OwnedLayer, PublicationRole, PublicOrReadablePublication
from headscarp_backend.features.layers.vector_rendering import GeometryIndex
from headscarp_backend.features.publications.service import check_not_withdrawn
from headscarp_backend.features.reference_layers import service
from headscarp_backend.features.reference_layers.catalog import FeatureCatalog
from headscarp_backend.features.reference_layers.schemas import (
    LayerVisibility,
    ReferenceLayer,
    SearchResult,
    SearchResults,
)
from headscarp_backend.features.reference_layers.viewport import select_visible_features
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.responses import GeoJsonResponse, create_geojson_response
from headscarp_backend.storage.orm import LayerRecord
from headscarp_backend.storage.projects import lock_project

router = APIRouter(tags=["reference layers"])
public_router = APIRouter(tags=["reference layers"])

_MAX_SEARCH_RESULTS = 20
_EXAMPLE_LABEL_COUNT = 3

ViewLongitude = Annotated[float, Query(ge=-720, le=720)]
ViewLatitude = Annotated[float, Query(ge=-90, le=90)]


def _list_visible_layers(
    publication: PublicOrReadablePublication, role: PublicationRole, session: DatabaseSession
) -> list[LayerRecord]:
    check_not_withdrawn(publication)
    return service.list_reference_layers(session, publication.project_id, is_member=bool(role))


VisibleLayers = Annotated[list[LayerRecord], Depends(_list_visible_layers)]


@public_router.get("/publications/{publication_id}/reference-layers")
def list_reference_layers(
    layers: VisibleLayers, resources: AppResources, session: DatabaseSession
) -> list[ReferenceLayer]:
    """List the project's vector layers with the role zones or features. A non-member gets only the public ones."""
    public_version_ids = service.find_public_version_ids(session, layers)
    return [
        ReferenceLayer(
            id=layer.id,
            version_id=version.id,
            name=version.name,
            is_public=version.id in public_version_ids,
            example_labels=list(
                FeatureCatalog.from_version(session, resources.cache, version)
                .read_labels(range(_EXAMPLE_LABEL_COUNT))
                .values()
            ),
        )
        for layer in layers
        if (version := layer.version)
    ]


@public_router.get("/publications/{publication_id}/reference-features", response_class=GeoJsonResponse)
def get_reference_features(
    layers: VisibleLayers,
    version_id: uuid.UUID,
    west: ViewLongitude,
    south: ViewLatitude,
    east: ViewLongitude,
    north: ViewLatitude,
    resources: AppResources,
    session: DatabaseSession,
) -> GeoJsonResponse:
    """Return a reference layer's features within the bounds, simplified for display, with `name` and `label_point`.

    At most the largest 4,000 are returned. As in OGC API Features, `numberMatched` also counts the others.
    """
    if west >= east or south >= north:
        raise InputError(
            "invalid_request", f"west and south must be less than east and north, got {[west, south, east, north]}."
        )
    version = service.get_reference_version(layers, version_id)
    index = GeometryIndex.from_version(session, resources.cache, version)
    visible = select_visible_features(index, (west, south, east, north))
    numbers = visible.numbers.tolist()
    labels = FeatureCatalog.from_version(session, resources.cache, version).read_labels(numbers)
    properties = (
        {"name": labels.get(number), "label_point": point}
        for number, point in zip(numbers, shapely.get_coordinates(visible.label_points).tolist(), strict=True)
    )
    collection = bytes(create_geojson_response(visible.geometries, properties).body)
    return GeoJsonResponse(b'{"numberMatched":%d,%s' % (len(numbers) + visible.omitted_count, collection[1:]))


@public_router.get("/publications/{publication_id}/reference-feature", response_class=GeoJsonResponse)
def get_reference_feature(
    layers: VisibleLayers,
    version_id: uuid.UUID,
    number: Annotated[int, Query(ge=0, lt=2**31)],
    resources: AppResources,
    session: DatabaseSession,
) -> GeoJsonResponse:
    """Return the search result `number` of `version_id` with its exact geometry, as a collection of one feature."""
    version = service.get_reference_version(layers, version_id)
    catalog = FeatureCatalog.from_version(session, resources.cache, version)
    if (geometry := catalog.read_geometry(number)) is None:
        raise NotFoundError("no_location", f"That record of “{version.name}” has no location.")
    return create_geojson_response(np.array([geometry]), [{"name": catalog.read_labels([number]).get(number)}])


@public_router.get("/publications/{publication_id}/search")
def search_reference_layers(
    layers: VisibleLayers,
    role: PublicationRole,
    q: Annotated[str, Query(max_length=200)],
    resources: AppResources,
    session: DatabaseSession,
) -> SearchResults:
    """Find settlements, parcels and roads by `q`, ignoring case, accents and punctuation, with whole matches first.

    A member's search covers every attribute. Anyone else's covers only the names in public layers.
    """
    ranked_results = []
    for version in (layer.version for layer in layers if layer.version):
        catalog = FeatureCatalog.from_version(session, resources.cache, version)
        for position, match in enumerate(catalog.search(q, _MAX_SEARCH_RESULTS + 1, include_attributes=bool(role))):
            result = SearchResult(
                version_id=version.id,
                number=match.number,
                layer_name=version.name,
                name=match.label,
                matched_value=match.attribute_value,
                is_exact=match.is_exact,
            )
            # Within a rank the layers alternate, so that the segments of one road cannot hide a settlement.
            ranked_results.append(((match.rank, position), result))
    results = [result for _, result in sorted(ranked_results, key=itemgetter(0))]
    return SearchResults(results=results[:_MAX_SEARCH_RESULTS], has_more=len(results) > _MAX_SEARCH_RESULTS)


@router.put("/layers/{layer_id}/visibility", status_code=204)
def set_layer_visibility(layer: OwnedLayer, body: LayerVisibility, session: DatabaseSession) -> None:
    """Show or hide a reference layer's shapes and names on the project's public versions. It requires an owner."""
    lock_project(session, layer.project_id)
    if layer not in service.list_reference_layers(session, layer.project_id, is_member=True) or not layer.version_id:
        raise InputError(
            "not_a_reference_layer", f"“{layer.name}” must be a ready vector layer with the role zones or features."
        )
    service.set_version_visibility(session, layer.version_id, is_public=body.is_public)
