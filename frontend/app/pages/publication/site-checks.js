// Checking many sites at once, from uploaded files or from a layer of the project.

import { useState } from "../../../vendor/hooks.js";
import { API_ROOT, sendRequest } from "../../api/client.js";
import { useResource } from "../../api/hooks.js";
import { html, Swatch } from "../../components/elements.js";
import { Select } from "../../components/forms.js";
import { useJobAction } from "../../components/jobs.js";
import { QuestionForm } from "../../components/layer-options.js";
import { convertToRecords, PlainTable } from "../../components/tables.js";
import { formatCount, formatHeading } from "../../formatting.js";
import { setQuery } from "../../routing.js";
import { ExposureTables, SegmentList, TOTAL_TITLES } from "./exposure.js";
import { getClassColors } from "./site-assessment.js";
import { NO_SELECTION } from "./site-selection.js";

export const MAX_DRAWN_SITES = 20_000;
const MAX_LISTED_SITES = 50;

/**
 * Starts checks. It can also repeat the open check `jobId`, which has `result`, with other names or districts.
 * @param {{publication: Publication, jobId: string | undefined, result: any}} props
 */
export function CheckForm({ publication, jobId, result }) {
  const [layers] = useResource(`/projects/${publication.project_id}/layers`);
  const [pendingCheck, setPendingCheck] = useState(
    /** @type {{files: File[], fields: JsonObject, question: Question} | null} */ (null),
  );
  const action = useJobAction();
  const siteLayers = /** @type {Layer[]} */ (layers ?? []).filter(
    (layer) => ["zones", "features"].includes(layer.role) && layer.status === "ready",
  );

  /** @type {(files: File[], fields: JsonObject) => void} */
  const startCheck = (files, fields) =>
    action.runAction(async () => {
      setPendingCheck(null);
      if (!fields.check) setQuery({ check: null, feature: null, segment: null });
      const form = new FormData();
      for (const file of files) form.append("files", file);
      for (const [name, value] of Object.entries(fields))
        for (const item of [value].flat()) form.append(name, String(item));
      const accepted = await sendRequest(
        "POST",
        `/publications/${publication.id}/checks`,
        form,
        action.onUploadProgress,
      );
      const { question } = (await action.waitForJob(accepted)).audit;
      if (question) setPendingCheck({ files, fields, question });
      else setQuery({ ...NO_SELECTION, view: null, check: accepted.job_id });
    });
  /** @param {{currentTarget: HTMLInputElement}} event */
  function handleFileInput({ currentTarget }) {
    if (currentTarget.files?.length) startCheck([...currentTarget.files], {});
    currentTarget.value = "";
  }
  /** @param {JsonObject} changes */
  const repeatCheck = (changes) => startCheck([], { check: jobId, districts: districtId, ...changes });
  const attributeNames = Object.keys(result?.attribute_columns ?? {});
  const districtLayers = publication.zoning ? siteLayers.filter((layer) => layer.role === "zones") : [];
  const districtId = districtLayers.find((layer) => layer.id === result?.district_layer)?.id ?? "";
  return html`
    <p class="muted">Parcels, districts, roads or buildings, as a GeoPackage, GeoJSON, KML, a table of coordinates, or a
      shapefile with its other files.</p>
    <label class="button chooser">Upload sites<input class="visually-hidden" type="file" multiple disabled=${action.isBusy} onChange=${handleFileInput} /></label>
    ${
      siteLayers.length > 0 &&
      html`<${Select} label="Or check a layer" value="" options=${[["", "Choose one"], ...siteLayers.map((layer) => [layer.id, layer.name])]}
        onChange=${(/** @type {string} */ layer) => layer && startCheck([], { layer })} />`
    }
    ${
      attributeNames.length > 0 &&
      html`<${Select} label="Name the sites by" value=${result.name_field ?? "none"} disabled=${action.isBusy}
        options=${[["none", "Their order"], ...attributeNames.map((name) => [name, name])]}
        onChange=${(/** @type {string} */ field) => repeatCheck({ field })} />`
    }
    ${
      result &&
      districtLayers.length > 0 &&
      html`<${Select} label="Sum by the districts in" value=${districtId} disabled=${action.isBusy}
        options=${[["", "No layer"], ...districtLayers.map((layer) => [layer.id, layer.name])]}
        onChange=${(/** @type {string} */ districts) => repeatCheck({ districts })} />`
    }
    ${action.status}
    ${
      pendingCheck &&
      html`<${QuestionForm} question=${pendingCheck.question} isBusy=${action.isBusy}
        onAnswer=${(/** @type {JsonObject} */ options) => startCheck(pendingCheck.files, { ...pendingCheck.fields, ...options })} />`
    }`;
}

/** @param {{publication: Publication, jobId: string, result: any, features: GeoJSON.Feature[] | undefined}} props */
export function CheckResult({ publication, jobId, result, features }) {
  const { zoning } = publication;
  const rankColumn = zoning ? "level" : "class";
  const colors = zoning ? zoning.levels.map((level) => level.colour) : getClassColors(publication);
  const totals = convertToRecords(result.totals);
  const columns = Object.keys(TOTAL_TITLES).filter((name) => result.totals.columns.includes(name));
  const ranks = new Map(totals.map((row, rank) => [row[rankColumn], rank]));
  const firstHighRank = publication.classes.findIndex((mapClass) => mapClass.is_high);
  const sites = (features ?? []).map(({ properties }, index) => {
    const rank = ranks.get(properties?.[rankColumn]) ?? 0;
    const isSpecial = !zoning && properties?.action === publication.special_action;
    return { index, name: properties?.name, rank, isSpecial, severity: isSpecial ? firstHighRank - 0.5 : rank };
  });
  return html`
    <h3>${formatCount(result.sites)} checked</h3>
    ${[...result.audit.assumed, ...result.audit.repaired, ...result.audit.dropped].map((note) => html`<p class="muted grow">${note}</p>`)}
    <${PlainTable} label="Totals by ${rankColumn}" columns=${[formatHeading(rankColumn), ...columns.map((name) => TOTAL_TITLES[name])]}
      rows=${totals.map((row, rank) => [html`<${Swatch} colour=${colors[rank]} />${row[rankColumn]}`, ...columns.map((name) => row[name])])} />
    <p class="muted">A site counts in the highest ${rankColumn} on it. Each part of its area or length goes to the ${rankColumn} that it lies in.</p>
    ${result.flags.map((/** @type {{sites: number, text: string}} */ flag) => html`<p class="notice warning"><strong>${formatCount(flag.sites)} flagged.</strong> ${flag.text}</p>`)}
    <p class="muted">${result.note}</p>
    ${result.exposure && html`<${ExposureTables} jobId=${jobId} result=${result} />`}
    <p class="row wrap">Each site:
      <a href="${API_ROOT}/jobs/${jobId}/tables/sites.xlsx" download>Excel</a>
      <a href="${API_ROOT}/jobs/${jobId}/tables/sites.csv" download>CSV</a>
      <a href="${API_ROOT}/jobs/${jobId}/file" download>GeoJSON</a>
      <span class="grow"></span><a href="${API_ROOT}/jobs/${jobId}/tables/totals.csv" download>Totals</a>
    </p>
    <ul class="files" aria-label="Sites, the gravest first">
      ${sites
        .sort((first, second) => second.severity - first.severity)
        .slice(0, MAX_LISTED_SITES)
        .map(
          ({ index, name, rank, isSpecial }) => html`
            <li class="row">
              <button class="quiet" onClick=${() => setQuery({ ...NO_SELECTION, feature: String(index + 1) })}>${name}</button>
              <span><${Swatch} colour=${colors[rank]} />${totals[rank][rankColumn]}${isSpecial && rank < firstHighRank ? ", flagged" : ""}</span>
            </li>`,
        )}
    </ul>
    ${result.sites > MAX_LISTED_SITES && html`<p class="muted">${features ? `The gravest ${MAX_LISTED_SITES} are listed.` : ""} The downloads have them all.</p>`}
    ${zoning && result.segment_count > 0 && html`<${SegmentList} jobId=${jobId} result=${result} levels=${zoning.levels} />`}`;
}
