// The list of a publication's earlier checks of many sites.

import { useResource } from "../../api/hooks.js";
import { ErrorNotice, html } from "../../components/elements.js";
import { formatCount, formatDateTime } from "../../formatting.js";
import { buildCurrentUrl } from "../../routing.js";
import { NO_SELECTION } from "./site-selection.js";

/**
 * Lists the checks that have results. It is fetched again when `jobId`, the open check, changes.
 * @param {{publication: Publication, jobId: string | undefined}} props
 */
export function CheckList({ publication, jobId }) {
  const [allChecks, error] = useResource(`/publications/${publication.id}/checks`, jobId);
  const checks = /** @type {any[]} */ (allChecks ?? []).filter((check) => check.status === "successful");
  if (!checks.length) return html`<${ErrorNotice} error=${error} />`;

  /** @param {any} check */
  function renderCheck({ job_id, created_at, sites, file_names, layer_name, name_field, district_layer_name }) {
    const facts = [
      formatDateTime(created_at),
      `${formatCount(sites)} ${sites === 1 ? "site" : "sites"}`,
      name_field && `named by ${name_field}`,
      district_layer_name && `summed by ${district_layer_name}`,
    ];
    return html`
      <li key=${job_id}>
        <a href=${buildCurrentUrl({ ...NO_SELECTION, view: null, check: job_id })} aria-current=${job_id === jobId}>${layer_name ?? (file_names.join(", ") || "Sites")}</a>
        <div class="muted">${facts.filter(Boolean).join(", ")}</div>
      </li>`;
  }
  return html`
    <details open=${!jobId}>
      <summary>Checks of this version (${checks.length})</summary>
      <ul class="stack inside" aria-label="Earlier checks">${checks.map(renderCheck)}</ul>
    </details>`;
}
