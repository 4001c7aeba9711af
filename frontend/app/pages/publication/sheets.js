// The form that requests printable map sheets of a publication, and the sheets that were requested earlier.

import { useState } from "../../../vendor/hooks.js";
import { API_ROOT, downloadUrl, sendRequest } from "../../api/client.js";
import { useResource } from "../../api/hooks.js";
import { html } from "../../components/elements.js";
import { Checkbox, createSubmitHandler, Input, Select, toggleItem } from "../../components/forms.js";
import { useJobAction } from "../../components/jobs.js";
import { formatCount, formatDateTime } from "../../formatting.js";

const PAPER_SIZES = ["A4", "A3", "A2", "A1", "A0"];

/** @typedef {{job_id: string, status: string, paper: string, scale: number, sheet_count: number, created_at: string}} SheetSeries */

/** @param {{publication: PublicationSummary}} props */
export function SheetsForm({ publication }) {
  const path = `/publications/${publication.id}/sheets`;
  const [paper, setPaper] = useState("A3");
  /** @type {[ReferenceLayer[] | null, string]} */
  const [layers] = useResource(`/publications/${publication.id}/reference-layers`);
  const [excludedIds, setExcludedIds] = useState(/** @type {string[]} */ ([]));
  const action = useJobAction();
  /** @type {[SheetSeries[] | null, string]} */
  const [earlierSeries] = useResource(path, action.isBusy);
  const downloadSheets = createSubmitHandler((fields) =>
    action.runAction(async () => {
      const layerIds = layers?.map((layer) => layer.id).filter((id) => !excludedIds.includes(id));
      const body = { paper, layers: layerIds, scale: Number(fields.get("scale")) || null };
      const accepted = await sendRequest("POST", path, body);
      await action.waitForJob(accepted);
      downloadUrl(`${API_ROOT}/jobs/${accepted.job_id}/file`, "");
    }),
  );
  return html`
    <form class="stack" aria-label="Map sheets" onSubmit=${downloadSheets}>
      <h3>Map sheets of version ${publication.number}</h3>
      <${Select} label="Paper" value=${paper} onChange=${setPaper} options=${PAPER_SIZES.map((size) => [size, size])} />
      <${Input} label="Scale, 1 to" name="scale" type="number" min="100" placeholder="Fit one sheet"
        hint="A map that needs more than one sheet becomes a series with an index." />
      ${layers?.map(
        ({ id, name }) =>
          html`<${Checkbox} label="Print ${name}" checked=${!excludedIds.includes(id)} onChange=${() => setExcludedIds(toggleItem(excludedIds, id))} />`,
      )}
      <button disabled=${action.isBusy}>Save the sheets as a PDF</button>
      ${action.status}
      <ul class="files">${earlierSeries?.filter((series) => series.status === "successful").map(renderSeries)}</ul>
    </form>`;
}

/** @param {SheetSeries} series */
function renderSeries({ job_id, paper, scale, sheet_count, created_at }) {
  return html`
    <li class="row">
      <a href="${API_ROOT}/jobs/${job_id}/file" download>${sheet_count} × ${paper} at 1:${formatCount(scale)}</a>
      <span class="muted">${formatDateTime(created_at)}</span>
    </li>`;
}
