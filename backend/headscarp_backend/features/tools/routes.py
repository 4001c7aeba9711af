"""The routes of the tools. They store nothing, so a viewer or a read-only key may call them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from headscarp.models.additive.ahp import MAX_CONSISTENCY_RATIO, compute_priorities, rank_inconsistent_pairs
from headscarp.readers.tabular.number_parsing import parse_location
from headscarp.reports.spreadsheets import serialize_csv
from headscarp.tables import Table
from headscarp_backend.features.accounts.dependencies import PublicOrReadablePublication
from headscarp_backend.features.publications.service import check_not_withdrawn
from headscarp_backend.features.tools.file_grouping import group_paths
from headscarp_backend.features.tools.schemas import (
    AhpWeights,
    AhpWeightsRequest,
    CsvRequest,
    FileGroups,
    FileGroupsRequest,
    ParsedCoordinates,
)

router = APIRouter(tags=["tools"])
public_router = APIRouter(tags=["tools"])

CoordinateText = Annotated[str, Query(max_length=1000)]


class CsvResponse(Response):
    """A response whose body is a CSV file."""

    media_type = "text/csv"


@router.post("/tools/file-groups")
def group_files(body: FileGroupsRequest) -> FileGroups:
    """Group `paths` into uploads, each a primary file with its sidecars, and propose a role for each from its name."""
    return group_paths(body.paths)


@router.post("/tools/ahp-weights")
def compute_ahp_weights(body: AhpWeightsRequest) -> AhpWeights:
    """Compute the weights and the consistency ratio of `matrix`, as a study with the model `ahp_icm` does."""
    matrix = body.reciprocal_matrix
    priorities = compute_priorities(matrix)
    least_consistent_pair = None
    if not priorities.is_consistent:
        row, column = rank_inconsistent_pairs(matrix, priorities.weights)[0]
        least_consistent_pair = body.factors[row], body.factors[column]
    return AhpWeights(
        weights=priorities.weights.tolist(),
        consistency_ratio=priorities.consistency_ratio,
        max_consistency_ratio=MAX_CONSISTENCY_RATIO,
        least_consistent_pair=least_consistent_pair,
    )


@router.post("/tools/csv", response_class=CsvResponse)
def write_csv(body: CsvRequest) -> CsvResponse:
    """Write `columns` and `rows` in the CSV format of the result tables, which escapes formula-like text."""
    return CsvResponse(serialize_csv(Table(name="", title="", columns=body.columns, rows=body.rows)))


@public_router.get("/publications/{publication_id}/coordinates")
def parse_coordinates(
    publication: PublicOrReadablePublication, lat: CoordinateText, lon: CoordinateText = ""
) -> ParsedCoordinates:
    """Convert typed coordinates, such as `34°30'36"N`, to decimal degrees. If `lon` is empty, `lat` holds both.

    Anyone who may open the publication may call it.
    """
    check_not_withdrawn(publication)
    latitude, longitude = parse_location(lat, lon)
    return ParsedCoordinates(lat=latitude, lon=longitude)
