// Waiting for background jobs.

import { getJson, sendRequest } from "./client.js";
import { useAsyncValue } from "./hooks.js";

/**
 * Returns true if `job` is queued or running.
 * @param {Job} job
 */
export const isJobActive = (job) => job.status === "accepted" || job.status === "running";

/**
 * Polls the job `jobId` and resolves to its result, or rejects if it does not succeed. `onProgress` receives each
 * active state, and stops the polling by returning false.
 * @param {string} jobId
 * @param {(job: Job) => unknown} onProgress
 */
export async function waitForJobResult(jobId, onProgress) {
  let job;
  do job = await getJson(`/jobs/${jobId}?wait=1`);
  while (isJobActive(job) && onProgress(job) !== false);
  if (job.status !== "successful") throw Object.assign(new Error(job.message), { code: job.error?.code });
  return job.result;
}

/**
 * Starts a short job whenever `path` or `body` changes, and returns its result and an error message. The result is null
 * until the job succeeds.
 * @param {string | null | undefined | false} path
 * @param {object} body
 */
export function useJobResult(path, body) {
  return useAsyncValue(path && JSON.stringify([path, body]), (isCurrent) =>
    sendRequest("POST", String(path), body).then(({ job_id }) => waitForJobResult(job_id, isCurrent)),
  );
}
