// What is displayed with a map: its background, its legend, its warnings and the swipe control.

import { useEffect, useState } from "../../../vendor/hooks.js";
import * as L from "../../../vendor/leaflet.js";
import { useQuerySlider } from "../../routing.js";
import { ErrorNotice, html, Swatch } from "../elements.js";
import { Select } from "../forms.js";
import { BACKGROUND_Z_INDEX, createTileLayer, MAX_ZOOM, useOverlay } from "./leaflet.js";

// This matches the width below which the style sheets use the phone layout.
const NARROW_SCREEN = matchMedia("(max-width: 900px)");

/** @type {(text: string, url: string) => string} */
const formatLink = (text, url) => `<a href="${url}" target="_blank" rel="noopener">${text}</a>`;

/** @type {Record<string, {title: string, url?: string, attribution?: string}>} */
const BACKGROUNDS = {
  hillshade: { title: "Shaded relief" },
  streets: {
    title: "Streets (online)",
    url: "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    attribution: `© ${formatLink("OpenStreetMap", "https://www.openstreetmap.org/copyright")} contributors`,
  },
  satellite: {
    title: "Satellite (online)",
    url: "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery/MapServer/tile/{z}/{y}/{x}",
    attribution: `Powered by ${formatLink("Esri", "https://www.esri.com")}. Source: Esri, Maxar, Earthstar Geographics and the GIS User Community`,
  },
};

/**
 * Draws the selected background on `map`. `hillshade` is the path of the hillshade tiles, and `version` is null if
 * there are none.
 * @param {{map: L.Map | null, hillshade: string, version: string | null}} props
 */
export function BackgroundSelect({ map, hillshade, version }) {
  const [selectedName, setSelectedName] = useState("hillshade");
  const { url, attribution } = BACKGROUNDS[selectedName];
  useOverlay(map, !url && version, () => createTileLayer(hillshade, { version, zIndex: BACKGROUND_Z_INDEX }));
  // OpenStreetMap's tile usage policy requires the page's origin as the referrer.
  useOverlay(map, url, (template) =>
    L.tileLayer(template, {
      maxZoom: MAX_ZOOM,
      maxNativeZoom: 18,
      zIndex: BACKGROUND_Z_INDEX,
      referrerPolicy: "origin",
      attribution,
    }),
  );
  return html`
    <${Select} label="Background" options=${Object.entries(BACKGROUNDS).map(([name, { title }]) => [name, title])}
      value=${selectedName} onChange=${setSelectedName} />`;
}

/** @typedef {LegendEntry & {description?: string}} DescribedEntry */
/** @typedef {{title?: string, entries?: DescribedEntry[], isRamp?: boolean}} LegendSection */

/**
 * Displays a legend that the user can collapse. It starts collapsed on a narrow screen, where it would hide the map.
 * @param {{sections: (LegendSection | null | undefined | false)[]}} props
 */
export function Legend({ sections }) {
  const [isNarrow, setNarrow] = useState(NARROW_SCREEN.matches);
  useEffect(() => {
    const updateWidth = () => setNarrow(NARROW_SCREEN.matches);
    NARROW_SCREEN.addEventListener("change", updateWidth);
    return () => NARROW_SCREEN.removeEventListener("change", updateWidth);
  }, []);
  const visibleSections = sections.flatMap((section) => section || []).filter((section) => section.entries?.length);
  return (
    visibleSections.length > 0 &&
    html`
      <details class="overlay legend card" aria-label="Legend" open=${!isNarrow}>
        <summary>Legend</summary>
        ${visibleSections.map(
          ({ title, entries = [], isRamp }) => html`
            <div>
              ${title && html`<strong class="grow">${title}</strong>`}
              ${isRamp ? html`<${ColorRamp} stops=${entries} />` : html`<ul>${entries.map(renderLegendEntry)}</ul>`}
            </div>`,
        )}
      </details>`
  );
}

/** @param {DescribedEntry} entry */
function renderLegendEntry({ label, colour, description }) {
  const content = html`<${Swatch} colour=${colour} />${label}`;
  return html`<li>${description ? html`<details class="grow"><summary>${content}</summary>${description}</details>` : content}</li>`;
}

/** @param {{stops: LegendEntry[]}} props */
function ColorRamp({ stops }) {
  const background = `linear-gradient(to right, ${stops.map((stop) => stop.colour).join()})`;
  const labeledIndices = [0, stops.length >> 1, stops.length - 1];
  return html`
    <div class="ramp" style=${{ background }}></div>
    <div class="row muted">${labeledIndices.map((index) => html`<span>${stops[index].label}</span>`)}</div>`;
}

/** @param {{project: {is_synthetic: boolean}}} props */
export function SyntheticNotice({ project }) {
  return (
    project.is_synthetic &&
    html`<p class="overlay stamp notice warning">Synthetic terrain and landslides: not a real place</p>`
  );
}

const MISSING_TILES_MESSAGE = "Part of the map did not load, so it may not show all that is there. Reload the page.";

/**
 * Displays an error while `map` has a tile that failed to load, because such a tile looks like an area with no hazard.
 * @param {{map: L.Map | null}} props
 */
export function MissingTilesNotice({ map }) {
  const [hasMissingTiles, setHasMissingTiles] = useState(false);
  useEffect(() => {
    const failedTiles = new Set();
    /** @param {L.TileEvent} event */
    function trackTile({ type, tile }) {
      type === "tileerror" ? failedTiles.add(tile) : failedTiles.delete(tile);
      setHasMissingTiles(failedTiles.size > 0);
    }
    /** @param {L.Layer} layer */
    function watchLayer(layer) {
      if (layer instanceof L.TileLayer && layer.options.zIndex !== BACKGROUND_Z_INDEX)
        layer.on({ tileerror: trackTile, tileunload: trackTile });
    }
    map?.eachLayer(watchLayer).on("layeradd", ({ layer }) => watchLayer(layer));
  }, [map]);
  return html`<${ErrorNotice} error=${hasMissingTiles && MISSING_TILES_MESSAGE} />`;
}

/** @typedef {L.TileLayer | null} OptionalTileLayer */

/**
 * Clips the layers in `left` and `right` to either side of a draggable divider.
 * @param {{map: L.Map, left: OptionalTileLayer[], right: OptionalTileLayer[], names: string[]}} props
 */
export function SwipeControl({ map, left, right, names }) {
  const slider = useQuerySlider("swipe", 50, 100);
  const percent = slider.value;
  useEffect(() => {
    /**
     * @param {OptionalTileLayer[]} layers
     * @param {string} clip
     */
    function clipLayers(layers, clip) {
      for (const layer of layers) layer?.getContainer()?.style.setProperty("clip", clip);
    }
    function updateClipping() {
      const [size, corner] = [map.getSize(), map.containerPointToLayerPoint([0, 0])];
      const [top, bottom, dividerX] = [corner.y, corner.y + size.y, corner.x + (size.x * percent) / 100];
      clipLayers(left, `rect(${top}px, ${dividerX}px, ${bottom}px, ${corner.x}px)`);
      clipLayers(right, `rect(${top}px, ${corner.x + size.x}px, ${bottom}px, ${dividerX}px)`);
    }
    updateClipping();
    map.on("move resize", updateClipping);
    return () => {
      map.off("move resize", updateClipping);
      clipLayers([...left, ...right], "");
    };
  }, [map, percent, ...left, ...right]);

  return html`
    <div class="swipe">
      <div style=${{ left: `${percent}%` }}>${names.map((name) => html`<span class="badge">${name}</span>`)}</div>
      <input aria-label="Swipe between the two maps" step="0.5" ...${slider} />
    </div>`;
}
