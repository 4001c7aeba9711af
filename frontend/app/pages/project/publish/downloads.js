// The downloads of a run's maps and of its study's report.

import { API_ROOT, downloadUrl, getJson, sendRequest } from "../../../api/client.js";
import { html } from "../../../components/elements.js";
import { useJobAction } from "../../../components/jobs.js";
import { EXPORT_FILES } from "../../../formatting.js";

/**
 * Lists the files that can be exported from `run`.
 * @param {{run: Run}} props
 */
export function Downloads({ run }) {
  const action = useJobAction();
  /** @param {string} name */
  async function downloadFile(name) {
    if (name === "susceptibility.tif") return downloadUrl(`${API_ROOT}/runs/${run.id}/${name}`, name);
    if (name === "report.pdf") await waitForAnalysis(run, action.waitForJob);
    const accepted = await sendRequest("POST", `/runs/${run.id}/exports`, { name });
    await action.waitForJob(accepted);
    downloadUrl(`${API_ROOT}/jobs/${accepted.job_id}/file`, name);
  }
  return html`
    <h2>Download this run</h2>
    <ul class="files">
      ${Object.entries(EXPORT_FILES).map(
        ([name, [title, fileType]]) => html`
          <li class="row">
            <button class="quiet" disabled=${action.isBusy} onClick=${() => action.runAction(() => downloadFile(name))}>${title}</button>
            <span class="badge">${fileType}</span>
          </li>`,
      )}
    </ul>
    ${action.status}`;
}

/**
 * Waits for the study and analysis jobs, which add warnings to `run`. Their failures are ignored here, because the next
 * request reports them.
 * @param {Run} run
 * @param {(accepted: {job_id: string}) => Promise<unknown>} waitForJob
 */
export async function waitForAnalysis(run, waitForJob) {
  for (const jobField of ["job_id", "analysis_job_id"]) {
    const study = await getJson(`/studies/${run.study_id}`);
    if (study[jobField]) await waitForJob({ job_id: study[jobField] }).catch(() => null);
  }
}
