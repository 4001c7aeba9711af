"""The router of all the services of a publication. Each route checks access itself."""

from fastapi import APIRouter

from headscarp_backend.features.map_services import current_routes, discovery_routes, zone_routes

router = APIRouter(tags=["discovery"])
for _module in (discovery_routes, zone_routes, current_routes):
    router.include_router(_module.router)
