// A project's state on the server, which is polled frequently while the project has active jobs.

import { useEffect, useRef, useState } from "../../vendor/hooks.js";
import { getJson } from "./client.js";
import { isJobActive } from "./jobs.js";

const ACTIVE_POLL_MILLISECONDS = 500;
const IDLE_POLL_MILLISECONDS = 10_000;
const RETRY_MILLISECONDS = 2000;
// While no job starts or ends, the project, its layers and its studies are fetched only at this interval.
const STALE_MILLISECONDS = 3000;
// Other kinds are displayed by the view that starts them. Each map click is a job, and would push these off the page.
const POLLED_JOB_KINDS = ["import", "study", "application", "analysis", "screening", "classes", "scoring", "envelope"];
const JOBS_PATH = `jobs?${new URLSearchParams(POLLED_JOB_KINDS.map((kind) => ["kind", kind]))}`;

/**
 * Returns the runs of `studies` that have metrics.
 * @param {Study[]} studies
 */
export const getFinishedRuns = (studies) => studies.flatMap((study) => study.runs).filter((run) => run.metrics);

/**
 * Polls the project `projectId`, and returns its `state`, the last `error`, and `refresh`, which polls immediately.
 * @param {string} projectId
 */
export function useWorkspace(projectId) {
  const [state, setState] = useState(/** @type {ProjectState | null} */ (null));
  const [error, setError] = useState("");
  const refreshRef = useRef(async () => {});

  useEffect(() => {
    const path = `/projects/${projectId}`;
    const fetchResources = () =>
      Promise.all([path, `${path}/layers`, `${path}/studies`, `${path}/envelopes`].map(getJson));
    let [timer, latestPollId, fetchedAt, jobsVersion] = [0, 0, 0, ""];
    // Later polls fetch the jobs first, so that the resources fetched afterwards include each finished job's results.
    let resources = fetchResources();
    let isFirstPoll = true;

    async function pollProject() {
      clearTimeout(timer);
      const pollId = ++latestPollId;
      let delay = RETRY_MILLISECONDS;
      try {
        /** @type {[Job[], unknown]} */
        const [jobs] = await Promise.all([getJson(`${path}/${JOBS_PATH}`), isFirstPoll && resources]);
        const currentVersion = jobs.map((job) => job.id + isJobActive(job)).join();
        if (!isFirstPoll && (currentVersion !== jobsVersion || Date.now() - fetchedAt > STALE_MILLISECONDS))
          [resources, fetchedAt] = [fetchResources(), Date.now()];
        const [project, layers, studies, envelopes] = await resources;
        if (pollId !== latestPollId) return;
        jobsVersion = currentVersion;
        setState({ project, layers, jobs, studies, envelopes, jobsVersion });
        setError("");
        if (jobs.some(isJobActive)) delay = ACTIVE_POLL_MILLISECONDS;
        else if (!isFirstPoll) delay = IDLE_POLL_MILLISECONDS;
      } catch (failure) {
        if (pollId !== latestPollId) return;
        fetchedAt = 0;
        setError(/** @type {Error} */ (failure).message);
      }
      isFirstPoll = false;
      timer = setTimeout(pollProject, delay);
    }
    refreshRef.current = () => {
      fetchedAt = 0;
      return pollProject();
    };
    pollProject();
    return () => {
      latestPollId++;
      refreshRef.current = async () => {};
      clearTimeout(timer);
    };
  }, [projectId]);

  return { state, error, refresh: () => refreshRef.current() };
}
