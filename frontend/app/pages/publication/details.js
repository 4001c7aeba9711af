// A publication's actions, limits of use, downloads and access settings.

import { API_ROOT, sendRequest } from "../../api/client.js";
import { useAction } from "../../api/hooks.js";
import { ErrorNotice, html, Swatch, Warnings } from "../../components/elements.js";
import { Checkbox } from "../../components/forms.js";
import { OverrideText } from "../../components/zoning.js";
import { EXPORT_FILES, formatCount } from "../../formatting.js";
import { buildMapEntries } from "./map.js";
import { SheetsForm } from "./sheets.js";

/** @type {Record<string, string[]>} */
const MAIN_FILES = {
  "report.pdf": EXPORT_FILES["report.pdf"],
  "zoning.gpkg": ["Zones as polygons", "GeoPackage"],
  "zoning.tif": ["Zoning", "GeoTIFF"],
};
/** @type {Record<string, string[]>} */
const SUPPORTING_FILES = {
  "zoning_causes.tif": ["The cause of each level", "GeoTIFF"],
  ...EXPORT_FILES,
  "cautions.tif": ["Cautions, such as ground below high ground", "GeoTIFF"],
};

/** @param {{publication: Publication}} props */
export function ActionsSection({ publication }) {
  const { zoning } = publication;
  return html`
    <section class="stack" aria-label="Actions">
      <h2>What each ${zoning ? "level" : "class"} requires</h2>
      <dl class="stack">
        ${buildMapEntries(publication).map(
          ({ label, colour, description }) =>
            html`<div><dt><${Swatch} colour=${colour} /><strong>${label}</strong></dt><dd>${description}</dd></div>`,
        )}
      </dl>
      <p class="muted">${
        zoning
          ? `Treat blank ground as ${zoning.levels[1].name}.`
          : "The last action also applies on a known landslide and below high ground, unless the class is high."
      }</p>
      ${
        zoning &&
        zoning.overrides.length > 0 &&
        html`
          <details>
            <summary>Levels set by a signed decision (${zoning.overrides.length})</summary>
            <ul class="stack inside">${zoning.overrides.map((override) => html`<li><${OverrideText} override=${override} levels=${zoning.levels} /></li>`)}</ul>
          </details>`
      }
    </section>`;
}

/** @param {{publication: Publication}} props */
export function LimitsSection({ publication }) {
  return html`
    <section class="stack" aria-label="Limits">
      <h2>Limits of this map</h2>
      <p class="limits">${publication.limits}</p>
      <p>It is not to be used at scales larger than 1:${formatCount(publication.largest_scale)}.</p>
      <${Warnings} notes=${publication.warnings} />
    </section>`;
}

/** @param {{publication: Publication}} props */
export function DownloadsSection({ publication }) {
  /** @type {(titles: Record<string, string[]>, excludedTitles?: object) => unknown} */
  const renderFiles = (titles, excludedTitles = {}) => html`
    <ul class="files">
      ${Object.entries(titles)
        .filter(([name]) => publication.files.includes(name) && !(name in excludedTitles))
        .map(
          ([name, [title, fileType]]) =>
            html`<li class="row"><a href="${API_ROOT}/publications/${publication.id}/files/${name}" download>${title}</a><span class="badge">${fileType}</span></li>`,
        )}
    </ul>`;
  return html`
    <section class="stack" aria-label="Downloads">
      <h2>Downloads</h2>
      ${
        publication.zoning
          ? html`${renderFiles(MAIN_FILES)}<details><summary>Supporting data</summary>${renderFiles(SUPPORTING_FILES, MAIN_FILES)}</details>`
          : renderFiles(SUPPORTING_FILES)
      }
      ${publication.role && publication.zoning && html`<${SheetsForm} publication=${publication} />`}
    </section>`;
}

/** @param {{publication: Publication, referenceLayers: ReferenceLayer[], onChange: () => void}} props */
export function AccessSection({ publication, referenceLayers, onChange }) {
  const path = `/publications/${publication.id}`;
  const { runAction, error } = useAction();
  const setPublic = (/** @type {boolean} */ is_public) =>
    runAction(() => sendRequest("PATCH", path, { is_public }).then(onChange));
  /** @type {(layer: ReferenceLayer) => (isPublic: boolean) => void} */
  const createLayerSetter = (layer) => (is_public) =>
    runAction(() => sendRequest("PUT", `/layers/${layer.id}/visibility`, { is_public }).then(onChange));
  const withdrawPublication = () =>
    confirm(`Withdraw version ${publication.number} for good? Its links will stop working.`) &&
    runAction(() => sendRequest("DELETE", path).then(() => location.assign(`#/projects/${publication.project_id}`)));
  return html`
    <section class="stack" aria-label="Access">
      <h2>Who may open it</h2>
      <${Checkbox} label="Anyone with this page's address" checked=${publication.is_public} onChange=${setPublic}
        hint="They will see the known landslides, and the report with its inputs' names and its totals of exposure." />
      ${
        referenceLayers.length > 0 &&
        html`
          <fieldset class="stack">
            <legend>Layers that the public may see and search</legend>
            <p class="muted">This applies to every public version. Visitors get the shapes and names, but no other attribute.</p>
            ${referenceLayers.map(
              (
                layer,
              ) => html`<${Checkbox} label=${layer.name} checked=${layer.is_public} onChange=${createLayerSetter(layer)}
                hint=${layer.example_labels.length > 0 && `Names such as ${layer.example_labels.join("; ")}`} />`,
            )}
          </fieldset>`
      }
      <button class="danger" onClick=${withdrawPublication}>Withdraw this version</button>
      <${ErrorNotice} error=${error} />
    </section>`;
}
