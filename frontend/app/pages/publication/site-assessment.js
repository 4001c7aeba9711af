// The assessment of one site: its level or class, the required action, and the reasons.

import { downloadBlob, postForFile } from "../../api/client.js";
import { useResource } from "../../api/hooks.js";
import { html, Loading, Swatch } from "../../components/elements.js";
import { createSubmitHandler, createValueHandler, Input } from "../../components/forms.js";
import { useJobAction } from "../../components/jobs.js";
import { OverrideText } from "../../components/zoning.js";
import { formatCount, formatPercent } from "../../formatting.js";
import { buildCurrentUrl } from "../../routing.js";
import { MAX_NAME_LENGTH, normalizeSiteName } from "./site-selection.js";

const MAX_LISTED_ZONES = 12;

/**
 * Returns the colour of each class, followed by the colour of unassessed cells.
 * @param {Publication} publication
 */
export const getClassColors = (publication) => [
  ...publication.classes.map((mapClass) => mapClass.colour),
  publication.not_assessed_colour,
];

/** @param {{publication: Publication, site: Site, name?: string | null, assessment: SiteAnswer}} props */
export function SiteAssessment({ publication, site, name, assessment }) {
  const path = `/publications/${publication.id}`;
  const { zoning } = assessment;
  const levels = publication.zoning?.levels ?? [];
  const action = useJobAction();
  const downloadPdf = createSubmitHandler((fields) =>
    action.runAction(async () => {
      const enteredName = normalizeSiteName(fields.get("name"));
      const pdf = await postForFile(`${path}/site.pdf`, { geometry: site.geometry, name: enteredName });
      downloadBlob(pdf, `${enteredName ?? "site"}.pdf`);
    }),
  );

  const sizeText = assessment.area_m2
    ? `${formatCount(Math.round(assessment.area_m2))} m²`
    : assessment.length_m && `${formatCount(Math.round(assessment.length_m))} m`;
  const colors = zoning ? levels.map((level) => level.colour) : getClassColors(publication);
  const shares = (zoning ?? assessment).shares
    .map(({ name, share }, rank) => ({ name, share, colour: colors[rank] }))
    .filter((entry) => entry.share > 1e-6);
  // The text of the runout already says this.
  const flags = assessment.flags.filter((flag) => !(zoning?.runout && flag.code === "below_high_ground"));
  const zoneText = zoning?.zones.length && `${zoning.zones.length > 1 ? "Zones" : "Zone"} ${formatZones(zoning.zones)}`;

  return html`
    <div class="verdict stack" style=${{ borderColor: assessment.wording.colour }}>
      <p class="muted grow">${[name, describeGeometry(site.geometry), sizeText].filter(Boolean).join(", ")}</p>
      <h2>${assessment.wording.verdict}</h2>
      <p class="grow">${assessment.action}</p>
      ${zoneText ? html`<p class="muted">${zoneText}</p>` : null}
    </div>
    ${site.name && !sizeText && html`<p class="notice">This answer is for the marked point only. The land around it may differ.</p>`}
    ${
      site.geometry.type !== "Point" &&
      html`
        <div class="shares" aria-hidden="true">
          ${shares.map((entry) => html`<span style=${{ background: entry.colour, flexGrow: entry.share }}></span>`)}
        </div>
        <ul aria-label="Shares of the site">
          ${shares.map((entry) => html`<li class="row"><span class="grow"><${Swatch} colour=${entry.colour} />${entry.name}</span>${formatPercent(entry.share)}</li>`)}
        </ul>`
    }
    ${zoning && html`<${LevelCauses} zoning=${zoning} levels=${levels} />`}
    ${flags.map((flag) => html`<p class="notice warning">${flag.text}</p>`)}
    <div><h3>Known landslides</h3><p>${assessment.wording.landslides}</p></div>
    <div><h3>Confidence: ${assessment.confidence.level}</h3><p>${assessment.confidence.text}</p></div>
    ${
      publication.model &&
      assessment.worst_place &&
      html`<${RatingReasons} path=${path} location=${assessment.worst_place}
        title="${zoning ? "What affects the chance of a landslide starting" : "Main reasons"}${sizeText ? ", at its most susceptible part" : ""}" />`
    }
    <p class="muted">${assessment.note} This answer is from version ${publication.number}.</p>
    <form class="stack" onSubmit=${downloadPdf}>
      <${Input} label="Name of this site" name="name" maxlength=${MAX_NAME_LENGTH} autocomplete="off" defaultValue=${name ?? ""}
        onBlur=${createValueHandler((text) => location.replace(buildCurrentUrl({ name: text })))} />
      <button disabled=${action.isBusy}>Save as a one-page PDF</button>
    </form>
    ${action.status}`;
}

/**
 * Displays the cause that governs a site's level, its other causes, its overrides and the source of its runout.
 * @param {{zoning: NonNullable<SiteAnswer["zoning"]>, levels: Level[]}} props
 */
function LevelCauses({ zoning, levels }) {
  const otherTexts = new Set(zoning.causes.map((cause) => cause.text).filter((text) => text !== zoning.cause.text));
  return html`
    <div class="stack causes">
      <h3>Why it has this level</h3>
      <p>${zoning.cause.text}</p>
      ${zoning.overrides.map((override) => html`<p class="notice"><${OverrideText} override=${override} levels=${levels} /></p>`)}
      ${zoning.runout && html`<p class="notice warning">${zoning.runout.text}</p>`}
      ${otherTexts.size > 0 && html`<p class="muted">On other parts of the site:</p><ul class="bullets">${[...otherTexts].map((text) => html`<li>${text}</li>`)}</ul>`}
    </div>`;
}

/** @param {number[]} zones */
function formatZones(zones) {
  const omittedCount = zones.length - MAX_LISTED_ZONES;
  return (
    zones.slice(0, MAX_LISTED_ZONES).join(", ") + (omittedCount > 0 ? ` and ${formatCount(omittedCount)} more` : "")
  );
}

/** @param {{path: string, location: number[], title: string}} props */
function RatingReasons({ path, location: [lon, lat], title }) {
  const [response, error] = useResource(`${path}/reasons?lon=${lon}&lat=${lat}`);
  return html`
    <div>
      <h3>${title}</h3>
      ${
        response
          ? html`<ul class="reasons">${response.reasons.map((/** @type {{effect: string, text: string}} */ reason) => html`<li class=${reason.effect}>${reason.text}</li>`)}</ul>`
          : html`<${Loading} error=${error}>Working them out<//>`
      }
    </div>`;
}

/** @param {GeoJSON.Geometry} geometry */
function describeGeometry(geometry) {
  if (geometry.type !== "Point") return geometry.type.includes("Polygon") ? "Parcel" : "";
  const [lon, lat] = geometry.coordinates;
  return `${Math.abs(lat).toFixed(5)}° ${lat < 0 ? "S" : "N"}, ${Math.abs(lon).toFixed(5)}° ${lon < 0 ? "W" : "E"}`;
}
