"""Write the rasters that describe a run's study: its inferred unsurveyed ground and its slope units."""

from pathlib import Path

from headscarp.inventory.study_domain import StudyDomain
from headscarp.maps.cog import write_cog
from headscarp.results import SLOPE_UNITS_FILE, UNSURVEYED_FILE


def write_study_maps(domain: StudyDomain, output_directory: Path) -> None:
    """Write to `output_directory` those of the two rasters that `domain` has, with no data outside its cells."""
    rasters = {UNSURVEYED_FILE: domain.inferred_unsurveyed, SLOPE_UNITS_FILE: domain.units and domain.units.labels}
    for name, raster in rasters.items():
        if raster:
            write_cog(domain.cells.mask_raster(raster), output_directory / name)
