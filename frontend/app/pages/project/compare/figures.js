// The print figures of a study.

import { useState } from "../../../../vendor/hooks.js";
import { API_ROOT, downloadUrl, sendRequest } from "../../../api/client.js";
import { useResource } from "../../../api/hooks.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { Select } from "../../../components/forms.js";
import { useJobAction } from "../../../components/jobs.js";
import { formatDateTime } from "../../../formatting.js";

const SUBJECT_TITLES = { inventory: "Inventory", factors: "Factor panels", maps: "Maps side by side" };

/** @param {string} jobId */
const buildFileUrl = (jobId) => `${API_ROOT}/jobs/${jobId}/file`;

/**
 * Draws and lists the figures of `study`. The figure of its maps has those of `selectedRuns` that belong to it.
 * @param {{study: Study, selectedRuns: RunSummary[]}} props
 */
export function Figures({ study, selectedRuns }) {
  const action = useJobAction();
  const [format, setFormat] = useState("pdf");
  const path = `/studies/${study.id}/figures`;
  /** @type {[Schemas["FigureView"][] | null, string]} */
  const [figures, error] = useResource(path, action.isBusy);
  const runIds = selectedRuns.filter((run) => run.study_id === study.id).map((run) => run.id);
  const drawFigure = (/** @type {string} */ subject) =>
    action.runAction(async () => {
      const accepted = await sendRequest("POST", path, {
        subject,
        format,
        runs: subject === "maps" && runIds.length ? runIds : null,
      });
      await action.waitForJob(accepted);
      downloadUrl(buildFileUrl(accepted.job_id), "");
    });
  const finishedFigures = figures?.filter(({ status }) => status === "successful") ?? [];
  return html`
    <section class="card stack" aria-label="Figures for print">
      <div class="inline row wrap">
        <h3 class="grow">Figures for print</h3>
        <${Select} label="Format" options=${{ pdf: "PDF", png: "PNG" }} value=${format} onChange=${setFormat} />
      </div>
      <div class="row wrap">
        ${Object.entries(SUBJECT_TITLES).map(([subject, title]) => html`<button disabled=${action.isBusy} onClick=${() => drawFigure(subject)}>${title}</button>`)}
      </div>
      <p class="muted">The maps are this study's ticked runs, or all of its runs if none is ticked.</p>
      ${action.status}
      <${ErrorNotice} error=${error} />
      ${finishedFigures.map(
        ({ job_id, subject, format, created_at }) =>
          html`<a key=${job_id} href=${buildFileUrl(job_id)} download>${SUBJECT_TITLES[subject]} (${format.toUpperCase()}), ${formatDateTime(created_at)}</a>`,
      )}
    </section>`;
}
