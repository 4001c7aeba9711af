// The map of a publication, with the selected site, the checked sites and the changes drawn on it.

import { useEffect, useRef, useState } from "../../../vendor/hooks.js";
import * as L from "../../../vendor/leaflet.js";
import { ErrorNotice, html } from "../../components/elements.js";
import { Checkbox } from "../../components/forms.js";
import { convertBounds, createTileLayer, useLeaflet, useOverlay } from "../../components/map/leaflet.js";
import { useViewport } from "../../components/map/location.js";
import { BackgroundSelect, Legend, MissingTilesNotice, SyntheticNotice } from "../../components/map/overlays.js";
import {
  createGeoJsonLayer,
  createOutlineLayer,
  createOverrideLayer,
  DrawingControls,
  OVERRIDE_LEGEND_ENTRY,
  SELECTION_COLOR,
  usePolygonDrawing,
} from "../../components/map/shapes.js";
import { buildLevelEntries } from "../../components/zoning.js";
import { formatCount } from "../../formatting.js";
import { useReferenceLayers } from "./reference-layers.js";
import { formatLocations } from "./site-selection.js";

// This is the scale denominator of zoom level 0 at the equator, at 96 dots per inch.
const WORLD_SCALE = 591_657_550;
const RAISED_ENTRY = { label: "level raised", colour: "#7a0177" };
const LOWERED_ENTRY = { label: "level lowered or removed", colour: "#0288d1" };

/**
 * Displays the published map. `changes` holds the polygons whose level differs from another version's.
 * @param {{
 *   publication: Publication, view: string | null, site: Site | null, assessment: SiteAnswer | null,
 *   features?: GeoJSON.Feature[], changes: GeoJSON.FeatureCollection | null, referenceLayers: ReferenceLayer[] | null,
 *   checkBounds?: Bounds | null, onSelect: (changes: import("../../routing.js").Changes) => void,
 * }} props
 */
export function PublishedMap({
  publication,
  view,
  site,
  assessment,
  features,
  checkBounds,
  changes,
  referenceLayers,
  onSelect,
}) {
  const containerRef = useRef(/** @type {HTMLDivElement | null} */ (null));
  const map = useLeaflet(containerRef);
  const [showsReach, setShowsReach] = useState(false);
  const [showsReference, setShowsReference] = useState(true);
  const [zoom, setZoom] = useState(0);
  useViewport(map, publication.bounds, view);
  useEffect(() => {
    if (!map) return;
    const updateZoom = () => setZoom(map.getZoom());
    updateZoom();
    map.on("zoomend", updateZoom);
    return () => map.off("zoomend", updateZoom);
  }, [map]);

  const { zoning } = publication;
  const path = `/publications/${publication.id}`;
  const bounds = convertBounds(publication.bounds);
  const maxUsableZoom = Math.log2(
    (WORLD_SCALE * Math.cos((bounds.getCenter().lat * Math.PI) / 180)) / publication.largest_scale,
  );
  /** @param {L.LatLngBounds} extent */
  const fitExtent = (extent) =>
    map?.fire("dragstart").fitBounds(extent, {
      animate: false,
      padding: [40, 40],
      maxZoom: Math.max(map.getZoom(), Math.floor(maxUsableZoom)),
    });
  // The map does not move to a site that the user chose on it, or that a link shows in a saved viewport.
  const keepsViewport = useRef(Boolean(view && site));
  /** @type {typeof onSelect} */
  function selectOnMap(selection) {
    keepsViewport.current = true;
    onSelect(selection);
  }
  const drawing = usePolygonDrawing(map, (location) => selectOnMap({ at: formatLocations([location.wrap()]) }));

  useOverlay(map, path, () =>
    createTileLayer(`${path}/tiles`, { bounds, zIndex: 2, opacity: 0.9, className: "susceptibility" }),
  );
  useOverlay(map, showsReach, () => createTileLayer(`${path}/tiles`, { bounds, zIndex: 3, query: "&style=reach" }));
  const reference = useReferenceLayers(map, path, showsReference ? referenceLayers : null);
  useOverlay(map, zoning?.overrides.length, () => createOverrideLayer(zoning?.overrides ?? []));
  useOverlay(map, changes, (collection) => {
    const layer = createChangeLayer(collection);
    if (collection.features.length && !site) fitExtent(layer.getBounds());
    return layer;
  });
  // The map moves to each check that is opened, unless the link has a saved viewport or a selected site.
  useEffect(() => {
    if (checkBounds && !view && !site) fitExtent(convertBounds(checkBounds));
  }, [map, checkBounds]);
  useOverlay(map, !drawing.corners && features, (allFeatures) => {
    const style = { color: "#111111", weight: 1, fillOpacity: 0, interactive: true, bubblingMouseEvents: false };
    return createGeoJsonLayer(allFeatures, style).on("click", (event) =>
      selectOnMap({ feature: String(allFeatures.indexOf(event.propagatedFrom.feature) + 1) }),
    );
  });
  useOverlay(map, site, ({ geometry }) => {
    const outline = createOutlineLayer(geometry, { color: SELECTION_COLOR, weight: 3 }, 9);
    if (!keepsViewport.current || !map?.getBounds().contains(outline.getBounds())) fitExtent(outline.getBounds());
    keepsViewport.current = false;
    return outline;
  });
  useOverlay(map, assessment, ({ all_nearby_landslides: landslides }) =>
    createGeoJsonLayer(
      landslides.map((landslide) => landslide.geometry),
      { color: "#111111", weight: 1.5, fillColor: "#ffffff", fillOpacity: 0.7 },
    ),
  );
  const runout = assessment?.zoning?.runout;
  useOverlay(map, runout, ({ source, path: line }) => {
    const color = publication.reach_colour;
    const layer = L.featureGroup([
      createOutlineLayer(line, { color, weight: 3 }),
      createGeoJsonLayer(source, { color: "#ffffff", weight: 2, fillColor: color, fillOpacity: 1 }, 7),
    ]);
    if (!map?.getBounds().contains(layer.getBounds())) fitExtent(layer.getBounds());
    return layer;
  });

  const reachLabel = zoning ? "Ground that a landslide could reach" : "Ground below high ground";
  const stripes = `repeating-linear-gradient(-45deg, ${publication.reach_colour} 0 2px, white 2px 5px)`;
  const line = `linear-gradient(${publication.reach_colour}, ${publication.reach_colour}) center / 100% 3px no-repeat`;
  const overlayEntries = [
    showsReach && { label: reachLabel.toLowerCase(), colour: stripes },
    zoning?.overrides.length && OVERRIDE_LEGEND_ENTRY,
    changes && [RAISED_ENTRY, LOWERED_ENTRY],
    assessment?.all_nearby_landslides.length && { label: "known landslide nearby", colour: "#ffffff" },
    runout && [
      { label: "where a landslide could start", colour: `radial-gradient(${publication.reach_colour} 55%, white 60%)` },
      { label: "its path to the site", colour: line },
    ],
  ].flatMap((entry) => entry || []);
  return html`
    <div class="stage">
      <div class="toolbar row wrap">
        <${DrawingControls} drawing=${drawing} startLabel="Draw a parcel" finishLabel="Check this parcel"
          onFinish=${(/** @type {L.LatLng[]} */ corners) => selectOnMap({ parcel: formatLocations(corners.map((corner) => corner.wrap())) })} />
        <span class="grow"></span>
        <${BackgroundSelect} map=${map} hillshade="${path}/hillshade" version=${publication.has_hillshade ? "1" : null} />
        ${Boolean(referenceLayers?.length) && html`<${Checkbox} label="Roads and places" checked=${showsReference} onChange=${setShowsReference} />`}
        ${publication.has_elevation && html`<${Checkbox} label=${reachLabel} checked=${showsReach} onChange=${setShowsReach} />`}
      </div>
      <${MissingTilesNotice} map=${map} />
      <${ErrorNotice} error=${reference.error} />
      <div class="map">
        <div ref=${containerRef} class="clickable" role="application" aria-label="Map. Arrows move it, and Enter chooses its centre."></div>
        <${SyntheticNotice} project=${publication} />
        ${zoom > maxUsableZoom + 0.5 && html`<p class="overlay too-close notice warning" role="status">Closer than the map's limit of 1:${formatCount(publication.largest_scale)}</p>`}
        <${Legend} sections=${[{ entries: buildMapEntries(publication) }, { entries: overlayEntries }, { entries: reference.entries }]} />
      </div>
    </div>`;
}

/**
 * Returns the legend of the publication's tiles with each entry's action: its levels, or its classes if it has no
 * zoning.
 * @param {Publication} publication
 */
export function buildMapEntries({ zoning, classes, not_assessed_colour, special_action }) {
  if (zoning) return buildLevelEntries(zoning.levels);
  return [
    ...classes.map(({ name, colour, action }) => ({ label: name, colour, description: action })).reverse(),
    { label: "not assessed (or blank)", colour: not_assessed_colour, description: special_action },
  ];
}

/** @param {GeoJSON.FeatureCollection} changes */
function createChangeLayer(changes) {
  return L.geoJSON(changes, {
    interactive: false,
    style(feature) {
      const { colour } = feature?.properties.new_code > feature?.properties.old_code ? RAISED_ENTRY : LOWERED_ENTRY;
      return { color: colour, weight: 1.5, fillOpacity: 0.6 };
    },
  });
}
