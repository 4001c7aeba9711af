"""Draw a figure of a study: its inventory, its factors, or its runs' maps side by side."""

import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from sqlalchemy import select

from headscarp.cartography import overlays
from headscarp.cartography.canvas import MapCanvas, Symbol
from headscarp.cartography.fills import colorize_codes, encode_background, get_image_grid, sample_codes
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.streams import trace_streams
from headscarp.features import InventoryStatus
from headscarp.grids.crs import LONLAT_CRS, transform_geometries
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import Raster
from headscarp.grids.tile_sampling import sample_tile
from headscarp.maps.styles import LegendItem
from headscarp.progress import Progress
from headscarp.readers.options import INVENTORY_ROLES
from headscarp_backend.features.exports.backgrounds import ShadedBackground
from headscarp_backend.features.exports.figures import FigurePanel, fit_panel_frame, render_figure
from headscarp_backend.features.exports.map_blocks import LegendEntry, build_swatch_entries, build_symbol_entry
from headscarp_backend.features.exports.report_sections import format_study_name
from headscarp_backend.features.layers.colors import build_layer_color_map, build_layer_legend
from headscarp_backend.features.layers.selection import filter_by_role
from headscarp_backend.features.layers.versions import load_layer_features
from headscarp_backend.features.maps.naming import build_study_stem
from headscarp_backend.features.studies.queries import get_study_or_scenario, match_owned_maps
from headscarp_backend.features.studies.views import load_study_views
from headscarp_backend.features.tiles.colors import build_color_ramp
from headscarp_backend.features.tiles.png import ColorMap
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import FigurePayload
from headscarp_backend.storage.files import save_files
from headscarp_backend.storage.orm import MapRecord, ProjectRecord
from headscarp_worker.handlers.exporter import MapExporter
from headscarp_worker.handlers.factor_map import describe_factor_values
from headscarp_worker.loaders.layers import LayerLoader

_PIXEL_MM = 25.4 / 300
_ELEVATION_COLORS = ("#b5d6b0", "#eef0c4", "#e0c59c", "#f7f3ee")
_USED_SYMBOL = Symbol("#a31515", 0.15, "#d7301f", radius_mm=0.6)
_DROPPED_SYMBOL = Symbol("#33333d", 0.15, "#80808c", radius_mm=0.6)
_NON_LANDSLIDE_SYMBOL = Symbol("#005a8c", 0.15, "#6cc0f0", radius_mm=0.6)
_TERRAIN_TITLES = {
    "elevation": "Elevation (m)",
    "slope": "Slope (°)",
    "aspect": "Aspect",
    "plan_curvature": "Plan curvature (1/100 m)",
    "profile_curvature": "Profile curvature (1/100 m)",
    "relief": "Relief (m)",
    "roughness": "Roughness (m)",
    "twi": "Wetness index",
    "solar_radiation": "Solar radiation (kWh/m²)",
}
_MAX_LEGEND_CLASSES = 30
_CHUNK_SIZE = 20_000


def run_figure_job(lease: JobLease) -> None:
    """Store the figure that the job of `lease` describes as the job's file."""
    payload = FigurePayload.from_job(lease.job)
    settings = payload.settings
    with lease.resources.begin_transaction() as session:
        study = get_study_or_scenario(session, payload.study_id)
        (view,) = load_study_views(session, [study])
        project = session.get_one(ProjectRecord, study.project_id)
        layers = LayerLoader.from_study(lease.resources, study)
        statuses = study.inventory_statuses
        file_name = f"{build_study_stem(study)}-{settings.subject}.{settings.format}"
    frame = fit_panel_frame(
        shapely.box(*layers.grid.bounds), layers.grid.crs, len(settings.factors or settings.runs or [None])
    )
    drawer = _PanelDrawer(lease, layers, frame, lease.progress.begin_stage(0, 0.8, "Drawing the figure"))
    if settings.factors:
        panels = list(drawer.draw_factors(settings.factors))
    elif settings.runs:
        panels = list(drawer.draw_maps(settings.runs))
    else:
        panels = [drawer.draw_inventory(statuses)]
    origin_text = f" It is a {view.origin.description}." if view.origin else ""
    source_text = f"{'scenario' if view.applies_run else 'study'} {format_study_name(view)}.{origin_text}"
    footer = f"{project.name}, {source_text} Made by Headscarp {version('headscarp')}."
    if project.is_synthetic:
        footer += " The data are synthetic."
    title = f"{project.name}: {settings.subject}"
    figure = render_figure(title, footer, panels, settings.format, lease.progress.begin_stage(0.8, 1))
    with tempfile.TemporaryDirectory() as directory_name:
        path = Path(directory_name) / file_name
        path.write_bytes(figure)
        with lease.begin_write_transaction() as session:
            # The file also belongs to one of the study's maps, so that it is deleted with the study.
            map_id = session.scalars(select(MapRecord.id).where(match_owned_maps([payload.study_id])).limit(1)).one()
            save_files(session, [path], lease.job.project_id, job_id=lease.job.id, map_id=map_id)
            lease.complete_job(session, {"name": path.name})


@dataclass(frozen=True)
class _PanelDrawer:
    lease: JobLease
    layers: LayerLoader
    frame: MapFrame
    progress: Progress

    def draw_inventory(self, statuses: bytes | None) -> FigurePanel:
        """Draw the inventories over the terrain. `statuses` has the `InventoryStatus` of each of their records."""
        progress = self.progress
        canvas = MapCanvas(self.frame)
        background = ShadedBackground(self.lease.resources, self.layers.versions, self.frame, _PIXEL_MM)
        terrain_legend = []
        image = None
        if dem := self.layers.load_dem(progress.begin_stage(0, 0.2)):
            elevations = _sample_raster(dem, background.grid)
            low, high = float(np.nanmin(elevations)), float(np.nanmax(elevations))
            image = _colorize_values(elevations, build_color_ramp(low, high, _ELEVATION_COLORS))
            streams = trace_streams(dem, self.frame.scale, progress.begin_stage(0.2, 0.6))
            for lines, symbol in zip(streams, overlays.STREAM_SYMBOLS, strict=True):
                canvas.draw_geometries(self.frame.transform_to_paper(lines, dem.grid.crs), symbol)
            stops = zip(np.linspace(low, high, len(_ELEVATION_COLORS)), _ELEVATION_COLORS, strict=True)
            terrain_legend = [
                build_symbol_entry("Stream", "line", overlays.STREAM_SYMBOLS[1]),
                *build_swatch_entries([LegendItem(f"{elevation:,.0f} m", color) for elevation, color in stops]),
            ]
        with self.lease.resources.begin_transaction() as session:
            versions = filter_by_role(self.layers.versions, *INVENTORY_ROLES)
            inventories = [load_layer_features(session, layer) for layer in versions]
        geometries = np.concatenate(
            [transform_geometries(layer.geometries, layer.crs, LONLAT_CRS) for layer in inventories]
        )
        is_landslide = np.concatenate([layer.values for layer in inventories]) > 0
        is_used = np.frombuffer(statuses or bytes(len(geometries)), np.uint8) == InventoryStatus.used
        legend: list[LegendEntry] = []
        for name, is_selected, symbol in (
            ("Landslides not used", is_landslide & ~is_used, _DROPPED_SYMBOL),
            ("Non-landslides", ~is_landslide & is_used, _NON_LANDSLIDE_SYMBOL),
            ("Landslides", is_landslide & is_used, _USED_SYMBOL),
        ):
            if count := np.count_nonzero(is_selected):
                chunks = np.array_split(geometries[is_selected], count // _CHUNK_SIZE + 1)
                overlays.draw_landslides(canvas, chunks, symbol, progress.begin_stage(0.6, 1))
                legend.insert(0, build_symbol_entry(f"{name} ({count:,})", "point", symbol))
        return FigurePanel("Landslide inventory", canvas, background.render_image(image), legend + terrain_legend)

    def draw_factors(self, names: Sequence[str]) -> Iterator[FigurePanel]:
        """Draw each of the factors `names` in the colours that the dashboard gives it."""
        factors = {
            factor.name: factor for factor in self.layers.load_display_factors(self.progress.begin_stage(0, 0.5))
        }
        terrain_names = self.layers.terrain_settings.factors if filter_by_role(self.layers.versions, "dem") else ()
        for name in self.progress.begin_stage(0.5, 1).track_items(names, len(names)):
            contents = describe_factor_values(factors[name])
            values = _sample_raster(factors[name].raster, get_image_grid(self.frame))
            background = encode_background(_colorize_values(values, build_layer_color_map(contents)))
            items = [LegendItem(entry.label, entry.colour) for entry in build_layer_legend(contents)]
            if (omitted_count := len(items) - _MAX_LEGEND_CLASSES) > 0:
                items[_MAX_LEGEND_CLASSES:] = [LegendItem(f"and {omitted_count} more classes", "#ffffff")]
            is_ramp = contents.kind == "continuous"
            title = _TERRAIN_TITLES.get(name, name) if name in terrain_names else name
            yield FigurePanel(title, MapCanvas(self.frame), background, build_swatch_entries(items), is_ramp)

    def draw_maps(self, run_ids: Sequence[uuid.UUID]) -> Iterator[FigurePanel]:
        """Draw the classes of each of the runs `run_ids`, as its exports have them."""
        background = ShadedBackground(self.lease.resources, self.layers.versions, self.frame, _PIXEL_MM)
        for index, run_id in enumerate(run_ids):
            progress = self.progress.begin_step(index, len(run_ids))
            with tempfile.TemporaryDirectory() as directory_name:
                exporter = MapExporter.from_assessed_map(self.lease, run_id, Path(directory_name), progress)
                codes = sample_codes(exporter.classify_index(), background.grid, progress)
            run = exporter.report_data.run
            assert run and run.metrics
            legend = exporter.report_data.legend
            image = background.render_image(colorize_codes(codes, [item.colour for item in legend]))
            title = f"{run.label}, {run.intervals} intervals (AUC {run.metrics.auc:.3f})"
            yield FigurePanel(title, MapCanvas(self.frame), image, build_swatch_entries(legend))


def _sample_raster(raster: Raster, target: Grid) -> np.ndarray:
    return sample_tile(lambda _: raster, raster.grid, target)


def _colorize_values(values: np.ndarray, color_map: ColorMap) -> Image.Image:
    """Return an RGB image of `values`, in which NaN is white."""
    pixels = np.full((*values.shape, 3), 255, np.uint8)
    has_data = ~np.isnan(values)
    pixels[has_data] = color_map.map_values(values[has_data]).T
    return Image.fromarray(pixels)
