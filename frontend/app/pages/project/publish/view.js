// The publish view: the forms that publish a run or amend a version, the project's publications, and the run's
// downloads.

import { API_ROOT } from "../../../api/client.js";
import { useResource } from "../../../api/hooks.js";
import { html } from "../../../components/elements.js";
import { buildCurrentUrl } from "../../../routing.js";
import { SheetsForm } from "../../publication/sheets.js";
import { MAP_LAYER_TITLES } from "../map/layers.js";
import { RunViewFrame } from "../run-picker.js";
import { Downloads } from "./downloads.js";
import { PublicationEditor } from "./form.js";
import { VersionList } from "./versions.js";

/** @param {RunProps} props */
export function PublishView({ workspace, run, study, query }) {
  const { project, canEdit } = workspace;
  /** @type {[PublicationSummary[] | null, string]} */
  const [publications, error] = useResource(`/projects/${project.id}/publications`, project.publication_id);
  const current = publications?.find((publication) => !publication.withdrawn_at);
  const amendedId = query.has("amend") && current?.has_zoning ? current.id : null;
  return html`
    <${RunViewFrame} title="Publish or download" workspace=${workspace}>
      ${current?.upgrade_notice && html`<p class="notice warning">Version ${current.number}: ${current.upgrade_notice}</p>`}
      ${
        canEdit &&
        current?.has_zoning &&
        html`
          <nav class="tabs" aria-label="Kind of version">
            <a href=${buildCurrentUrl({ amend: null })} aria-current=${amendedId ? undefined : "page"}>New version from this run</a>
            <a href=${buildCurrentUrl({ amend: "1" })} aria-current=${amendedId ? "page" : undefined}>Amend version ${current.number}</a>
          </nav>`
      }
      ${canEdit && publications && html`<${PublicationEditor} key="${run.id} ${current?.id}" workspace=${workspace} run=${run} study=${study} amendedId=${amendedId} />`}
      <div class="columns">
        <div class="stack">
          <section class="card stack"><${VersionList} key=${current?.id} publications=${publications} error=${error} /></section>
          ${current?.has_zoning && html`<section class="card"><${SheetsForm} publication=${current} /></section>`}
        </div>
        <div class="stack">
          <section class="card stack"><${Downloads} key=${run.id} run=${run} /></section>
          <section class="card stack">
            <h2>For a GIS</h2>
            <div class="row wrap">
              ${run.maps.slice(1).map((name) => html`<a class="button" href="${API_ROOT}/runs/${run.id}/${name}.tif" download>${MAP_LAYER_TITLES[name]} (GeoTIFF)</a>`)}
              <a class="button" href="${API_ROOT}/studies/${run.study_id}/inventory.geojson" download="landslides.geojson">Landslides, used and dropped (GeoJSON)</a>
            </div>
          </section>
        </div>
      </div>
    <//>`;
}
