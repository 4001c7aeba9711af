"""Compute an envelope: the worst class of several maps, and which of them governs in each cell."""

import tempfile
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from headscarp.arrays import Floats
from headscarp.design import Classing
from headscarp.diagnostics.applicability import compute_outside_fraction
from headscarp.features import rasterize_area_mask
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster, save
from headscarp.maps.classification import build_geotiff_tags, compute_class_areas
from headscarp.maps.cog import write_cog
from headscarp.maps.distribution import compute_distribution
from headscarp.maps.envelope import (
    MemberRates,
    compute_envelope,
    compute_envelope_rates,
    compute_governing_members,
    convert_to_class_scale,
)
from headscarp.results import APPLICABILITY_FILE, SUSCEPTIBILITY_FILE, UNSURVEYED_FILE
from headscarp_backend.features.maps.files import GOVERNING_FILE
from headscarp_backend.features.maps.service import store_map
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.features.studies.results import get_model_scores
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import EnvelopePayload
from headscarp_backend.storage.orm import MapRecord
from headscarp_backend.storage.schemas.maps import EnvelopeMember, ModelScores
from headscarp_worker.loaders.map import StoredMap
from headscarp_worker.loaders.zoning import load_zoning_rates


def run_envelope_job(lease: JobLease) -> None:
    """Compute and store the envelope that the job of `lease` names."""
    stored = StoredMap(lease.resources, EnvelopePayload.from_job(lease.job).map_id)
    provenance = stored.record.provenance
    members = provenance.members
    progress = lease.progress
    member_maps = [StoredMap(lease.resources, member.run_id) for member in members]
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        reading = progress.begin_stage(0, 0.4)
        scaled_maps = [
            convert_to_class_scale(
                member_map.load_susceptibility(directory, reading.begin_step(position, len(members))),
                member.class_limits,
            )
            for position, (member, member_map) in enumerate(zip(members, member_maps, strict=True))
        ]
        index = save(compute_envelope(scaled_maps), progress=progress.begin_stage(0.4, 0.5, "Combining the maps"))
        rasters = {SUSCEPTIBILITY_FILE: index, GOVERNING_FILE: compute_governing_members(scaled_maps)}
        # A cell is familiar only if it is familiar to every member, and unsurveyed if it is unsurveyed for any.
        applicability_maps = [member_map.load_applicability(directory) for member_map in member_maps]
        unsurveyed_maps = [_load_unsurveyed_ground(member_map, directory) for member_map in member_maps]
        if any(applicability_maps):
            rasters[APPLICABILITY_FILE] = _combine_rasters(applicability_maps, np.fmin, index)
        if any(unsurveyed_maps):
            rasters[UNSURVEYED_FILE] = _combine_rasters(unsurveyed_maps, np.fmax, index)
        domain = stored.layers.build_study_domain(index, False, progress.begin_stage(0.5, 0.6))
        common_domain = domain.with_unsurveyed(rasters.get(UNSURVEYED_FILE))
        member_rates = [
            MemberRates(scaled_map, rates, member.landslides, unsurveyed)
            for member, member_map, scaled_map, unsurveyed in zip(
                members, member_maps, scaled_maps, unsurveyed_maps, strict=True
            )
            if (rates := load_zoning_rates(member_map, progress.begin_stage(0.6, 0.6)))
        ]
        rates = compute_envelope_rates(member_rates, domain) if len(member_rates) == len(members) else None
        distribution = compute_distribution(index, domain.cells)
        edges = np.arange(1.0, len(members[0].class_limits) - 1)
        classes = compute_class_areas(index, common_domain, edges, distribution, rates)

        tags = build_geotiff_tags("null", classes) | provenance.geotiff_tags
        writing = progress.begin_stage(0.6, 1, "Writing the maps")
        for position, (name, raster) in enumerate(rasters.items()):
            write_cog(raster, directory / name, tags, progress=writing.begin_step(position, len(rasters)))

        scores = _merge_scores(members, [_load_member_scores(lease, member_map) for member_map in member_maps])
        if applicability := rasters.get(APPLICABILITY_FILE):
            scores.outside_applicability = compute_outside_fraction(applicability, domain.cells)
        with lease.begin_write_transaction() as session:
            record = session.get_one(MapRecord, stored.record.id)
            record.rates = rates
            record.scores = scores
            classing = Classing(method="edges", edges=tuple(edges.tolist()))
            store_map(session, record, [directory / name for name in rasters], classing, classes, distribution)
            lease.complete_job(session, {"run_id": str(record.id)})


def _load_unsurveyed_ground(member_map: StoredMap, scratch_directory: Path) -> Raster | None:
    """Return a raster that is 1 outside the surveyed area of `member_map`, whether that was given or inferred."""
    grid = member_map.layers.grid
    survey_mask = rasterize_area_mask(member_map.layers.load_features("surveyed_area"), grid)
    if not survey_mask:
        return member_map.load_unsurveyed(scratch_directory)
    return save(ComputedRaster(grid, lambda window: np.isnan(survey_mask.read(window)).astype(np.float32)))


def _combine_rasters(sources: Sequence[Raster | None], reducer: np.ufunc, index: Raster) -> Raster:
    def read_window(window: Window) -> Floats:
        values = reduce(reducer, (source.read(window) for source in sources if source))
        return np.where(np.isnan(index.read(window)), np.nan, values)

    return ComputedRaster(index.grid, read_window)


def _load_member_scores(lease: JobLease, member_map: StoredMap) -> ModelScores:
    """Return the scores of `member_map`, with its study's notes before its own."""
    scores = get_model_scores(member_map.record)
    with lease.resources.begin_transaction() as session:
        summary = get_map_owner(session, member_map.record).summary
    return scores.model_copy(update={"notes": [*(summary.notes if summary else ()), *scores.notes]})


def _merge_scores(members: Sequence[EnvelopeMember], member_scores: Sequence[ModelScores]) -> ModelScores:
    """Return the scores of the weakest member, with every member's notes."""
    pairs = list(zip(members, member_scores, strict=True))
    # A member without skill must keep the envelope from being published as if it had some.
    weakest, scores = min(pairs, key=lambda pair: (pair[1].metrics.has_skill, pair[1].metrics.auc))
    descriptions = "; ".join(
        f"“{member.label}” (study {member.study_number}, {member.run_label}, AUC {member.auc:.2f})"
        for member in members
    )
    notes = [
        f"Each cell has the worst class of these maps: {descriptions}. The scores are those of the weakest, "
        f"“{weakest.label}”. The shares of held-out landslides in the top classes are lower bounds.",
        *(f"{member.label}: {note}" for member, item in pairs for note in item.notes),
    ]
    # An envelope has no ratios, but the reasons for a site's rating need the kind of each factor.
    factors = {
        table.factor: table.model_copy(update={"rows": []}) for item in member_scores for table in item.frequency_ratios
    }
    return ModelScores(metrics=scores.metrics, roc=scores.roc, frequency_ratios=list(factors.values()), notes=notes)
