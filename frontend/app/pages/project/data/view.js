// The data view: the next step towards a map, the list of layers, and a preview of the selected layer.

import { useEffect, useRef } from "../../../../vendor/hooks.js";
import { useAction, useResource } from "../../../api/hooks.js";
import { getFinishedRuns } from "../../../api/workspace.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { JobList } from "../../../components/jobs.js";
import { createTileLayer, useLeaflet, useOverlay } from "../../../components/map/leaflet.js";
import { useViewport } from "../../../components/map/location.js";
import { BackgroundSelect, Legend, MissingTilesNotice, SyntheticNotice } from "../../../components/map/overlays.js";
import { FACTOR_KIND_TITLES, LAYER_ROLE_TITLES } from "../../../formatting.js";
import { buildCurrentUrl, buildViewUrl, setQuery } from "../../../routing.js";
import { getBlockingReason, hasLandslides, hasRaster, startStudy } from "../study-start.js";
import { LayerPanel } from "./layer-panel.js";
import { Uploader } from "./uploader.js";

/** @param {ViewProps} props */
export function LayersView({ workspace, query }) {
  const { jobs, canEdit, uploads, refresh } = workspace;
  const layers = workspace.layers.filter((layer) => layer.version_id || layer.status === "needs_input");
  const selectedLayer =
    layers.find((layer) => layer.id === query.get("layer")) ?? layers.find((layer) => layer.status === "needs_input");
  useNewQuestionSelection(layers, selectedLayer);
  /** @param {Layer} layer */
  function formatUse({ replaces, scenario_only, version }) {
    if (replaces) return `replacing “${layers.find(({ id }) => id === replaces)?.name}”`;
    return [version && version > 1 && `version ${version}`, scenario_only && "for scenarios"]
      .filter(Boolean)
      .join(", ");
  }
  /** @param {Layer} layer */
  const renderLayer = (layer) => html`
    <li key=${layer.id}>
      <a class="layer row" href=${buildCurrentUrl({ layer: layer !== selectedLayer && layer.id, view: null })} aria-current=${layer === selectedLayer}>
        <span class="grow">${layer.name} <span class="muted">${formatUse(layer)}</span></span>
        <span class="badge ${layer.status === "needs_input" && "warning"}">${getBadgeText(layer)}</span>
      </a>
    </li>`;

  return html`
    <div class="workspace data">
      <div class="panel">
        ${canEdit && html`<${NextStep} workspace=${workspace} isStaged=${uploads.includedGroups.length > 0} />`}
        <section class="stack" aria-label="Data">
          ${canEdit && html`<${Uploader} uploads=${uploads} layers=${layers} />`}
          <${JobList} jobs=${jobs.filter((job) => job.kind === "import")} canEdit=${canEdit} onChange=${refresh} />
          ${(layers.length > 0 || !canEdit) && html`<h2>Layers</h2>`}
          ${layers.length > 0 ? html`<ul>${layers.map(renderLayer)}</ul>` : !canEdit && html`<p class="muted">None has been added yet.</p>`}
        </section>
      </div>
      <${LayerPreview} workspace=${workspace} layer=${selectedLayer} view=${query.get("view")} />
      ${selectedLayer && html`<${LayerPanel} key=${selectedLayer.id} workspace=${workspace} layer=${selectedLayer} />`}
    </div>`;
}

/**
 * Selects a layer when its import asks a new question, unless `selectedLayer` has an open question of its own.
 * @param {Layer[]} layers
 * @param {Layer | undefined} selectedLayer
 */
function useNewQuestionSelection(layers, selectedLayer) {
  const askingIds = layers.filter((layer) => layer.status === "needs_input").map((layer) => layer.id);
  const previousIds = useRef(askingIds);
  useEffect(() => {
    const newId = askingIds.find((id) => !previousIds.current.includes(id));
    previousIds.current = askingIds;
    if (newId && selectedLayer?.status !== "needs_input") setQuery({ layer: newId, view: null });
  }, [askingIds.join()]);
}

/** @param {Layer} layer */
function getBadgeText({ status, role, kind }) {
  if (status === "needs_input") return "Needs an answer";
  if (role === "existing_map") return "Existing map";
  if (role === "zones") return "To check";
  return role === "factor" && kind ? `Factor: ${FACTOR_KIND_TITLES[kind].toLowerCase()}` : LAYER_ROLE_TITLES[role];
}

/** @param {{workspace: Workspace, isStaged: boolean}} props */
function NextStep({ workspace, isStaged }) {
  const { project, layers, studies } = workspace;
  const { runAction, isBusy, error } = useAction(layers.map((layer) => [layer.version_id, layer.scenario_only]).join());
  const blockingReason = isStaged ? "Check the list below, and upload it." : getBlockingReason(layers);
  const steps = {
    Terrain: hasRaster(layers),
    Landslides: hasLandslides(layers),
    Map: getFinishedRuns(studies).length > 0,
  };
  const readyMessage = steps.Map
    ? "Make another map when the layers have changed."
    : "Everything that a map needs is here.";
  return html`
    <section class="stack" aria-label="Next step">
      <ol class="steps">
        ${Object.entries(steps).map(([step, isDone], index) => html`<li class=${isDone && "done"}>${isDone ? "✓" : `${index + 1}.`} ${step}</li>`)}
      </ol>
      <p role="status">${blockingReason || readyMessage}</p>
      <div class="row">
        <button class="primary grow" disabled=${isBusy || Boolean(blockingReason)} onClick=${() => runAction(() => startStudy(workspace, {}))}>Make a map</button>
        <a class="button quiet" href=${buildViewUrl(project, "study")}>Choose the settings</a>
      </div>
      <${ErrorNotice} error=${error} />
    </section>`;
}

/**
 * Displays `layer`, or else the landslide inventory, over the project's hillshade.
 * @param {{workspace: Workspace, layer?: Layer, view: string | null}} props
 */
function LayerPreview({ workspace: { project, layers }, layer, view }) {
  const containerRef = useRef(/** @type {HTMLDivElement | null} */ (null));
  const map = useLeaflet(containerRef);
  const [legends] = useResource("/legends");
  const displayedLayer = layer ?? layers.find((candidate) => candidate.role === "inventory" && candidate.preview);
  const bounds = layer?.bounds ?? project.bounds ?? layers.find((candidate) => candidate.bounds)?.bounds;
  useViewport(map, bounds, view);
  useOverlay(map, displayedLayer?.preview && displayedLayer.version_id, (version) =>
    createTileLayer(`/layers/${displayedLayer?.id}/${displayedLayer?.preview}`, {
      version,
      zIndex: 2,
      opacity: displayedLayer?.legend.length ? 0.8 : 1,
    }),
  );

  /** @type {Record<string, number>} */
  const counts = {
    landslide: displayedLayer?.counts.landslides ?? 0,
    "non-landslide": displayedLayer?.counts.non_landslides ?? 0,
  };
  const inventoryEntries = legends?.inventory.filter((/** @type {LegendEntry} */ { label }) => counts[label]);
  const isRamp = displayedLayer?.kind === "continuous" && displayedLayer.legend.length > 0;
  return html`
    <div class="stage">
      <div class="toolbar inline row wrap">
        <${BackgroundSelect} map=${map} hillshade="/projects/${project.id}/hillshade" version=${project.hillshade} />
      </div>
      <${MissingTilesNotice} map=${map} />
      <div class="map">
        <div ref=${containerRef} role="application" aria-label="Map"></div>
        ${!bounds && html`<p class="blank muted">Your area appears here once a file is read.</p>`}
        <${SyntheticNotice} project=${project} />
        <${Legend} sections=${[displayedLayer?.preview && { title: displayedLayer.name, entries: displayedLayer.legend.length ? displayedLayer.legend : inventoryEntries, isRamp }]} />
      </div>
    </div>`;
}
