// The map of one run or of two compared runs.

import { useEffect, useRef, useState } from "../../../../vendor/hooks.js";
import * as L from "../../../../vendor/leaflet.js";
import { useResource } from "../../../api/hooks.js";
import { useJobResult } from "../../../api/jobs.js";
import { html, Loading } from "../../../components/elements.js";
import { convertBounds, createTileLayer, useLeaflet, useOverlay } from "../../../components/map/leaflet.js";
import { useLocationMarker, useViewport } from "../../../components/map/location.js";
import {
  BackgroundSelect,
  Legend,
  MissingTilesNotice,
  SwipeControl,
  SyntheticNotice,
} from "../../../components/map/overlays.js";
import { formatRunName } from "../../../formatting.js";
import { useQuerySlider } from "../../../routing.js";
import { DensityControls, useDensityMap } from "./density.js";
import {
  buildExistingMapLegend,
  buildInventoryLegend,
  buildRunLegend,
  findExistingMap,
  getClassesVersion,
  getFactorName,
  getIncomparableReason,
  getLayerChoices,
  hasSharedModel,
  MASK_LAYERS,
} from "./layers.js";
import { MapToolbar } from "./toolbar.js";

/**
 * Displays the map of `run`, which is undefined while it loads, and compares it with `otherRun` if that is given.
 * @param {ViewProps & {run?: Run, study?: Study, otherRun?: Run}} props
 */
export function RunMap({ workspace, run, study, otherRun, query }) {
  const { project, studies, layers, envelopes } = workspace;
  const containerRef = useRef(/** @type {HTMLDivElement | null} */ (null));
  const map = useLeaflet(containerRef);
  const opacitySlider = useQuerySlider("opacity", 0.9, 1);
  const opacity = opacitySlider.value;
  const [isDrawn, setDrawn] = useState(false);
  const [legends] = useResource("/legends");
  useViewport(map, study?.bounds, query.get("view"));
  useLocationMarker(map, query.get("at"));

  const runs = [run, run && otherRun].flatMap((item) => item || []);
  const envelope = envelopes.find(({ id }) => id === run?.id);
  const otherExistingMap = findExistingMap(layers, query.get("against"));
  const isComparing = Boolean(run && (otherRun || otherExistingMap));
  const choices = study
    ? getLayerChoices(runs, study, layers, isComparing)
    : { runLayers: [], factors: [], existingMaps: [] };
  const incomparableReason = run && otherRun ? getIncomparableReason(runs, studies) : "";
  const isDifferenceRequested = Boolean(run && otherRun) && query.get("layer") === "differences";
  const showsDifferences = isDifferenceRequested && !incomparableReason;
  const layer =
    Object.values(choices)
      .flat()
      .find(([name]) => name === query.get("layer"))?.[0] ?? "classes";
  const factor = getFactorName(layer);
  const [factorMap, factorError] = useJobResult(factor && `/studies/${study?.id}/factor-maps`, { factor });
  const [densityMap, densityError] = useDensityMap(layer === "density" && study?.id, query.get("radius"));
  const existingMap = findExistingMap(layers, layer);

  /** @typedef {{path: string, query?: string, version?: string | null, sourceRun?: Run}} TileSource */
  /** @type {(sourceRun: Run | undefined, style: string) => TileSource | undefined} */
  const getRunSource = (sourceRun, style) =>
    sourceRun && {
      path: `/runs/${sourceRun.id}/tiles`,
      query: `&style=${style}`,
      version: getClassesVersion(sourceRun),
      sourceRun,
    };
  const getLayerSource = (/** @type {Layer} */ { id, preview, version_id }) => ({
    path: `/layers/${id}/${preview}`,
    version: version_id,
  });
  function getMainSource() {
    const version = runs.map(getClassesVersion).join("_");
    if (showsDifferences)
      return { path: `/runs/${run?.id}/differences`, query: `&against=${otherRun?.id}`, version, sourceRun: run };
    if (existingMap) return getLayerSource(existingMap);
    if (layer === "governing") return { path: `/envelopes/${run?.id}/governing`, sourceRun: run };
    if (layer === "density") return densityMap && { path: `/jobs/${densityMap.jobId}/density` };
    if (!factor) return getRunSource(run, layer);
    return factorMap && { path: `/studies/${study?.id}/factor-maps`, query: `&factor=${encodeURIComponent(factor)}` };
  }
  /**
   * @param {TileSource | null | undefined | false} source
   * @param {L.TileLayerOptions} options
   */
  function useTiles(source, options) {
    const { path, query = "", version = "", sourceRun } = source || {};
    const bounds = studies.find((candidate) => candidate.id === sourceRun?.study_id)?.bounds;
    return useOverlay(map, path && path + query + version, () =>
      createTileLayer(String(path), { query, version, bounds: bounds ? convertBounds(bounds) : undefined, ...options }),
    );
  }
  const showsSwipe = isComparing && !showsDifferences;
  /** @type {(candidate: Run | undefined, mask: string) => boolean | undefined} */
  const showsMask = (candidate, mask) =>
    !showsDifferences && ["classes", "index"].includes(layer) && candidate?.maps.includes(mask);
  const useMasks = (/** @type {Run | undefined} */ maskedRun) =>
    MASK_LAYERS.map((mask) =>
      useTiles(isDrawn && showsMask(maskedRun, mask) && getRunSource(maskedRun, mask), { zIndex: 3, className: mask }),
    );
  const showsInventory = query.get("inventory") !== "off";
  const mainOptions = { zIndex: 2, className: "susceptibility" };
  const secondSource = otherExistingMap ? getLayerSource(otherExistingMap) : getRunSource(otherRun, layer);
  const mainLayer = useTiles(getMainSource(), mainOptions);
  const secondLayer = useTiles(showsSwipe && secondSource, mainOptions);
  // A browser sends only six concurrent requests, so the other layers wait until the main layer has loaded.
  const leftLayers = [mainLayer, ...useMasks(run)];
  const rightLayers = [secondLayer, ...useMasks(otherRun)];
  const inventoryStudyIds = [...new Set(envelope?.members.map((member) => member.study_id) ?? [study?.id])];
  useOverlay(map, isDrawn && showsInventory && inventoryStudyIds.join(), () =>
    L.layerGroup(
      inventoryStudyIds.map((id) =>
        createTileLayer(`/studies/${id}/inventory`, { zIndex: 4, query: `&ignore_filter=${Boolean(envelope)}` }),
      ),
    ),
  );
  useEffect(() => {
    if (mainLayer?.isLoading()) mainLayer.once("load", () => setDrawn(true));
    else if (mainLayer) setDrawn(true);
  }, [mainLayer]);
  useEffect(() => {
    for (const tileLayer of [...leftLayers, ...rightLayers]) tileLayer?.setOpacity(opacity);
  }, [...leftLayers, ...rightLayers, opacity]);

  const names = [
    ...runs.map((item) => formatRunName(item, runs, workspace)),
    ...(otherExistingMap ? [otherExistingMap.name] : []),
  ];
  function buildMainLegend() {
    if (showsDifferences) {
      const edges = hasSharedModel(runs) ? "both on the source run's class edges" : "each on its own class edges";
      return [{ title: `${names[0]}, against ${names[1]}, ${edges}`, entries: legends?.differences }];
    }
    if (existingMap) return [buildExistingMapLegend(existingMap)];
    if (layer === "governing") return [{ title: "Governing type", entries: envelope?.legend }];
    if (layer === "density") return [{ title: "Landslides per km²", entries: densityMap?.legend.toReversed() }];
    if (factor)
      return [{ title: factor, entries: factorMap?.legend, isRamp: factorMap?.contents.kind === "continuous" }];
    const sections = runs.map((item) => buildRunLegend(item, layer, legends));
    if (otherExistingMap) sections.push(buildExistingMapLegend(otherExistingMap));
    if (JSON.stringify(sections[0]) === JSON.stringify(sections.at(-1))) return sections.slice(0, 1);
    return sections.map((section, side) => ({ ...section, title: `${side ? "Right" : "Left"}: ${section.title}` }));
  }

  return html`
    <div class="stage">
      <${MapToolbar} workspace=${workspace} run=${run} query=${query} choices=${choices}
        layer=${isDifferenceRequested ? "differences" : layer} opacitySlider=${opacitySlider}>
        ${layer === "density" && html`<${DensityControls} densityMap=${densityMap} radius=${query.get("radius")} />`}
        <${BackgroundSelect} map=${isDrawn ? map : null} hillshade="/projects/${project.id}/hillshade" version=${project.hillshade} />
      <//>
      ${isDifferenceRequested && incomparableReason && html`<p class="notice warning" role="status">${incomparableReason}</p>`}
      <${MissingTilesNotice} map=${map} />
      <div class="map">
        <div ref=${containerRef} class="clickable" role="application" aria-label="Map. Arrows move it, and Enter asks about its centre."></div>
        ${factor && !factorMap && html`<div class="blank"><div class="card"><${Loading} error=${factorError}>Drawing “${factor}”<//></div></div>`}
        ${layer === "density" && !densityMap && html`<div class="blank"><div class="card"><${Loading} error=${densityError}>Drawing the density<//></div></div>`}
        ${map && showsSwipe && html`<${SwipeControl} map=${map} left=${leftLayers} right=${rightLayers} names=${names} />`}
        <${SyntheticNotice} project=${project} />
        <${Legend} sections=${[
          ...buildMainLegend(),
          runs.some((item) => showsMask(item, "applicability") && item.outside_applicability) && {
            entries: legends?.applicability,
          },
          runs.some((item) => showsMask(item, "unsurveyed")) && { entries: legends?.unsurveyed },
          showsInventory && study && buildInventoryLegend(study, legends?.inventory),
        ]} />
      </div>
    </div>`;
}
