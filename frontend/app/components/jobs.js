// The progress and the errors of background jobs.

import { useState } from "../../vendor/hooks.js";
import { sendRequest } from "../api/client.js";
import { useAction } from "../api/hooks.js";
import { isJobActive, waitForJobResult } from "../api/jobs.js";
import { formatTimeLeft } from "../formatting.js";
import { ErrorNotice, html } from "./elements.js";

/**
 * Returns true if the work of `failedJob` has been repeated successfully. An import must have the same title, because
 * other files do not correct it.
 * @param {Job} failedJob
 * @param {Job[]} jobs
 */
const isSuperseded = ({ kind, title, started_at, created_at }, jobs) =>
  jobs.some(
    (job) =>
      job.status === "successful" &&
      job.kind === kind &&
      (kind !== "import" || job.title === title) &&
      Date.parse(job.created_at) > Date.parse(started_at ?? created_at),
  );

/**
 * Lists the active jobs, and the failed jobs that are neither dismissed nor superseded.
 * @param {{jobs: Job[], onChange: () => void, canEdit?: boolean}} props
 */
export function JobList({ jobs, onChange, canEdit = true }) {
  const [, setDismissed] = useState("");
  const { runAction, error } = useAction();
  /** @param {Job} job */
  function dismissJob(job) {
    localStorage.setItem(`seen ${job.id}`, "yes");
    setDismissed(job.id);
  }
  const cancelJob = (/** @type {Job} */ job) =>
    runAction(() => sendRequest("DELETE", `/jobs/${job.id}`).then(onChange));

  const activeJobs = jobs.filter(isJobActive).reverse();
  const failedJobs = jobs.filter(
    (job) => canEdit && job.error && !localStorage.getItem(`seen ${job.id}`) && !isSuperseded(job, jobs),
  );
  return html`
    ${activeJobs.map(
      (job) => html`
        <div key=${job.id}>
          <div class="row">
            <span class="grow"><strong>${job.title}</strong> <span class="muted">${job.message}</span></span>
            <span class="muted">${[`${job.progress}%`, formatTimeLeft(job.seconds_left)].filter(Boolean).join(", ")}</span>
            ${canEdit && html`<button class="quiet" onClick=${() => cancelJob(job)}>Cancel</button>`}
          </div>
          <progress max="100" value=${job.progress} aria-label=${job.title}></progress>
        </div>`,
    )}
    ${failedJobs.map(
      (job) => html`
        <div class="notice error row" role="alert" key=${job.id}>
          <span class="grow"><strong>${job.title} failed.</strong> ${job.error?.detail}</span>
          <button class="quiet" onClick=${() => dismissJob(job)}>Dismiss</button>
        </div>`,
    )}
    <${ErrorNotice} error=${error} />`;
}

/** Extends `useAction` for an action that uploads files or waits for jobs. `status` displays its progress. */
export function useJobAction() {
  const { runAction, isBusy, error } = useAction();
  const [state, setState] = useState({ message: "", progress: 0 });
  return {
    isBusy,
    /** @param {() => Promise<unknown>} action */
    runAction(action) {
      setState({ message: "Starting", progress: 0 });
      return runAction(action);
    },
    /** @param {{job_id: string}} accepted */
    waitForJob: ({ job_id }) => waitForJobResult(job_id, setState),
    /** @param {number} fraction */
    onUploadProgress: (fraction) => setState({ message: "Uploading", progress: 100 * fraction }),
    status: html`
      ${
        isBusy &&
        html`<div role="status"><span class="muted">${state.message}</span>
          <progress max="100" value=${state.progress} aria-label=${state.message}></progress></div>`
      }
      <${ErrorNotice} error=${error} />`,
  };
}
