// The state of a study's analysis job, and the loading of the tables that it produces.

import { sendRequest } from "../../api/client.js";
import { useAction, useResource } from "../../api/hooks.js";
import { isJobActive } from "../../api/jobs.js";
import { ErrorNotice, html, Loading } from "../../components/elements.js";
import { convertToRecords } from "../../components/tables.js";

/**
 * Returns the stage that `study` has reached, according to its status and its jobs.
 * @param {Study} study
 * @param {Job[]} jobs
 * @returns {"studying" | "analysing" | "stopped" | "done"}
 */
export function getStudyStage(study, jobs) {
  const [studyJob, analysisJob] = [study.job_id, study.analysis_job_id].map((id) => jobs.find((job) => job.id === id));
  if (["accepted", "running"].includes(study.status) || (studyJob && isJobActive(studyJob))) return "studying";
  if (analysisJob && isJobActive(analysisJob)) return "analysing";
  if (study.applies_run) return "done";
  return !study.analysis_job_id || (analysisJob && analysisJob.status !== "successful") ? "stopped" : "done";
}

/** @param {{workspace: Workspace, study: Study}} props */
export function AnalysisNotice({ workspace: { jobs, canEdit, refresh }, study }) {
  const { runAction, isBusy, error } = useAction();
  const stage = getStudyStage(study, jobs);
  if (stage === "done") return null;
  if (stage !== "stopped")
    return html`<p class="notice">The explanations and comparisons are being worked out, and will appear here.</p>`;
  const restartAnalysis = () => runAction(() => sendRequest("POST", `/studies/${study.id}/analysis`).then(refresh));
  return html`
    <div class="notice warning row wrap">
      <span class="grow">The explanations and comparisons of this study were not finished.</span>
      ${canEdit && html`<button disabled=${isBusy} onClick=${restartAnalysis}>Work them out</button>`}
    </div>
    <${ErrorNotice} error=${error} />`;
}

/**
 * Fetches the table at `path`, and renders it by calling `children` with its records.
 * @param {{path: string, version?: unknown, children: (records: Record<string, any>[], table: Table) => unknown}} props
 */
export function TableLoader({ path, version, children }) {
  const [table, error] = useResource(path, version);
  return table ? children(convertToRecords(table), table) : html`<div class="card"><${Loading} error=${error} /></div>`;
}
