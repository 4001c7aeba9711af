"""Routes that download, query, reclassify and score a map. Their `run_id` is the map's id."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse

from headscarp.design import Classing
from headscarp.results import COG_MEDIA_TYPE, MapName
from headscarp_backend.features.accounts.dependencies import AuthorizedMap, ReadableMap
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.maps import service
from headscarp_backend.features.maps.naming import create_map_file_response
from headscarp_backend.features.maps.points import read_point_value, read_point_values
from headscarp_backend.features.maps.raster_access import DetachedMap
from headscarp_backend.features.maps.schemas import NewerInventory, Place, Places, PointsView, PointView
from headscarp_backend.http.dependencies import AppResources, DatabaseSession, run_read_session
from headscarp_backend.http.responses import build_file_route_options

router = APIRouter(tags=["runs"])
point_router = APIRouter(tags=["runs"])


@router.head("/runs/{run_id}/susceptibility.tif", include_in_schema=False)
@router.get("/runs/{run_id}/susceptibility.tif", **build_file_route_options(COG_MEDIA_TYPE))
def get_map(map: AuthorizedMap, resources: AppResources, session: DatabaseSession) -> FileResponse:
    """Download the map as a float32 Cloud Optimized GeoTIFF. Higher is more susceptible, and NaN is no data."""
    return get_map_raster(map, "susceptibility", resources, session)


@router.head("/runs/{run_id}/{map_name}.tif", include_in_schema=False)
@router.get("/runs/{run_id}/{map_name}.tif", name="get_any_map", **build_file_route_options(COG_MEDIA_TYPE))
def get_map_raster(
    map: AuthorizedMap, map_name: MapName, resources: AppResources, session: DatabaseSession
) -> FileResponse:
    """Download any of the run's `maps` as a float32 Cloud Optimized GeoTIFF."""
    return create_map_file_response(session, resources, map, f"{map_name}.tif")


@point_router.get("/runs/{run_id}/point", response_model_exclude_unset=True)
async def get_point(
    map: DetachedMap,
    lon: Annotated[float, Query(ge=-180, le=180)],
    lat: Annotated[float, Query(ge=-90, le=90)],
    resources: AppResources,
    trust: Annotated[bool, Query(description="Add the values of the run's other maps.")] = False,
) -> PointView:
    """Return the GeoTIFF's value and its class at one point. Both are null where the map has no data."""
    point = Place(lon=lon, lat=lat)
    return await run_read_session(
        resources, lambda session: read_point_value(session, resources.cache, map, point, trust)
    )


@router.post("/runs/{run_id}/points", response_model_exclude_unset=True)
def query_points(map: ReadableMap, body: Places, resources: AppResources, session: DatabaseSession) -> PointsView:
    """Return the same values as `/point` for up to 10,000 points. The request changes nothing."""
    return PointsView(points=read_point_values(session, resources.cache, map, body.points, body.trust))


@router.put("/runs/{run_id}/classes", status_code=202)
def change_classes(map: AuthorizedMap, body: Classing, session: DatabaseSession) -> JobAccepted:
    """Reclassify the map without training. If the job fails, the classes are unchanged."""
    return JobAccepted(job_id=service.start_reclassification(session, map, body).id)


@router.post("/runs/{run_id}/scorings", status_code=202)
def score_run(map: AuthorizedMap, body: NewerInventory, session: DatabaseSession) -> JobAccepted:
    """Score the map against landslides that its study did not have. The scores are the job's result."""
    return JobAccepted(job_id=service.start_scoring(session, map, body).id)
