"""Assess one site within a request, and word the result for the page and the PDF."""

import shapely
from sqlalchemy.orm import Session

from headscarp.formatting import format_count
from headscarp.maps.tiles import CogOverviewRaster
from headscarp.results import SUSCEPTIBILITY_FILE
from headscarp.sites.assessment import SiteAssessment, assess_site
from headscarp_backend.features.publications.files import get_publication_files, open_published_map
from headscarp_backend.features.publications.schemas import REACH_COLOR, PublicationSummary
from headscarp_backend.features.publications.service import get_latest_version_number, get_snapshot
from headscarp_backend.features.sites.schemas import SiteAnswer, Wording
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import PublicationRecord
from headscarp_backend.storage.schemas.publications import NOT_ASSESSED_COLOR, PublicationSnapshot


def assess_published_site(
    session: Session, cache: DiskCache, publication: PublicationRecord, site: shapely.Geometry
) -> SiteAnswer:
    """Assess `site`, a valid geometry in longitude and latitude, against `publication`.

    Only the publication's own files are read, through `cache`, so later changes to its run or layers have no effect.
    """
    files = get_publication_files(session, publication)
    published_map = open_published_map(session, cache, publication, files)
    index_path = get_cached_path(session, cache, files[SUSCEPTIBILITY_FILE])
    index_raster = CogOverviewRaster(index_path, published_map.class_raster.grid, use_cache=True)
    assessment = assess_site(published_map, index_raster, site)

    snapshot = get_snapshot(publication)
    verdict, color = _build_verdict(snapshot, assessment)
    wording = Wording(verdict=verdict, colour=color, landslides=_describe_nearby_landslides(snapshot, assessment))
    version = PublicationSummary.from_record(publication, get_latest_version_number(session, publication.project_id))
    return SiteAnswer(**dict(assessment), wording=wording, map=version)


def _build_verdict(snapshot: PublicationSnapshot, assessment: SiteAssessment) -> tuple[str, str]:
    """Return the heading of `assessment` and its colour. A site with the special action never gets a class's colour."""
    if zoning := assessment.zoning:
        return f"Level: {zoning.level.name}", zoning.level.colour
    class_name = assessment.class_name
    if not class_name:
        unassessed_fraction = assessment.shares[-1].share
        heading = "Not wholly assessed" if unassessed_fraction < 1 else "Not assessed"
        return heading, NOT_ASSESSED_COLOR
    if assessment.has_special_action:
        return f"Needs a closer look, although its class is {class_name}", REACH_COLOR
    site_class = next(published_class for published_class in snapshot.classes if published_class.name == class_name)
    return f"Class: {class_name}", site_class.colour


def _describe_nearby_landslides(snapshot: PublicationSnapshot, assessment: SiteAssessment) -> str:
    radius_text = f"within {snapshot.nearby_metres:,.0f} m"
    if not assessment.nearest_landslides:
        return f"None is recorded {radius_text}. Not every landslide is recorded."
    nearest = assessment.nearest_landslides[0]
    count_text = format_count(assessment.landslides_nearby, "landslide")
    distance_text = f"{nearest.metres:,.0f} m away" if nearest.metres else "on the site"
    date_text = f", from {nearest.date.year}" if nearest.date else ""
    return f"{count_text} {radius_text}. The nearest is {distance_text}{date_text}."
