// The project page: its tabs, its jobs, and the view that the route selects.

import { useEffect, useRef } from "../../../vendor/hooks.js";
import { useResource } from "../../api/hooks.js";
import { isJobActive } from "../../api/jobs.js";
import { getFinishedRuns, useWorkspace } from "../../api/workspace.js";
import { createLazyComponent, Empty, ErrorNotice, html, Loading } from "../../components/elements.js";
import { JobList } from "../../components/jobs.js";
import { RenameControl } from "../../components/rename.js";
import { buildViewUrl } from "../../routing.js";
import { useUploadQueue } from "./data/upload-queue.js";
import { MapView } from "./map/view.js";

/** @type {Record<string, {title: string, View: unknown, requiresRun?: boolean, requiresEditor?: boolean}>} */
const VIEWS = {
  data: { title: "Data", View: createLazyComponent(() => import("./data/view.js"), "LayersView") },
  study: {
    title: "Study",
    View: createLazyComponent(() => import("./study/view.js"), "StudyView"),
    requiresEditor: true,
  },
  map: { title: "Map", View: MapView, requiresRun: true },
  charts: {
    title: "Charts",
    View: createLazyComponent(() => import("./charts/view.js"), "ChartsView"),
    requiresRun: true,
  },
  compare: { title: "Compare", View: createLazyComponent(() => import("./compare/view.js"), "CompareView") },
  tables: { title: "Tables", View: createLazyComponent(() => import("./tables.js"), "TablesView"), requiresRun: true },
  reuse: {
    title: "Reuse",
    View: createLazyComponent(() => import("./reuse.js"), "ReuseView"),
    requiresRun: true,
    requiresEditor: true,
  },
  publish: {
    title: "Publish",
    View: createLazyComponent(() => import("./publish/view.js"), "PublishView"),
    requiresRun: true,
  },
  sharing: { title: "Sharing", View: createLazyComponent(() => import("./sharing.js"), "SharingView") },
};

/**
 * Displays a project. `parts` is `[view]`, `["runs", runId, view?]` or `["studies", studyId]`.
 * @param {{projectId: string, parts: string[], query: URLSearchParams}} props
 */
export function ProjectPage({ projectId, parts, query }) {
  const { state, error, refresh } = useWorkspace(projectId);
  const [models] = useResource("/models");
  const uploads = useUploadQueue(projectId, refresh);
  const lastRunId = useRef("");

  const runs = getFinishedRuns(state?.studies ?? []);
  const routeStudy = state?.studies.find((study) => parts[0] === "studies" && study.id === parts[1]);
  const defaultRun = [...runs, ...(state?.envelopes ?? [])].find((run) => run.id === lastRunId.current) ?? runs[0];
  const routeRunId = { runs: parts[1], studies: routeStudy && getFinishedRuns([routeStudy])[0]?.id }[parts[0]];
  const routeViewName = { runs: parts[2] ?? "map", studies: "map" }[parts[0]] ?? parts[0];
  const viewName = routeViewName || (defaultRun ? "map" : "data");
  const view = Object.hasOwn(VIEWS, viewName) ? VIEWS[viewName] : null;
  const selectedRunId = parts[0] === "studies" ? routeRunId : (routeRunId ?? defaultRun?.id);
  const [run, runError] = useResource(
    view?.requiresRun && selectedRunId ? `/runs/${selectedRunId}` : null,
    state?.jobsVersion,
  );
  lastRunId.current = selectedRunId ?? lastRunId.current;

  const getViewPath = (/** @type {string} */ name) =>
    VIEWS[name].requiresRun && (selectedRunId ?? defaultRun)
      ? `runs/${selectedRunId ?? defaultRun.id}${name === "map" ? "" : `/${name}`}`
      : name;
  // A route that omits the view or the run is replaced by the canonical path of the default.
  const canonicalPath =
    state &&
    view &&
    (!routeViewName || (view.requiresRun && selectedRunId && parts[0] !== "runs")) &&
    getViewPath(viewName);
  useEffect(() => {
    if (canonicalPath) location.replace(buildViewUrl({ id: projectId }, canonicalPath, Object.fromEntries(query)));
  }, [canonicalPath]);
  useEffect(() => {
    document.title = [view?.title, state?.project.name, "Headscarp"].filter(Boolean).join(" · ");
    return () => {
      document.title = "Headscarp";
    };
  }, [view, state?.project.name]);
  if (!state) return html`<main class="page"><${Loading} error=${error} /></main>`;

  const { project, jobs, studies } = state;
  const canEdit = project.role !== "viewer";
  const workspace = { ...state, models: models ?? [], canEdit, uploads, refresh };
  const study = studies.find((candidate) => candidate.id === run?.study_id);

  function renderView() {
    if (!view) return html`<${Empty} title="There is no such view"><p class="muted">Choose one above.</p><//>`;
    if (view.requiresEditor && !canEdit)
      return html`<${Empty} title="You can only view this project"><p class="muted">Its owner can make you an editor.</p><//>`;
    if (view.requiresRun && !selectedRunId)
      return html`<${MapPlaceholder} workspace=${workspace} study=${routeStudy} />`;
    if (run && !run.metrics)
      return html`<${MapPlaceholder} workspace=${workspace} study=${study} failure=${run.error} />`;
    if (run && !study)
      return html`<${Empty} title="That map is not in this project"><p class="muted">Choose another under Compare.</p><//>`;
    // The map view stays mounted while another run loads, so that it keeps its position.
    if (runError || (view.requiresRun && !study && viewName !== "map"))
      return html`<div class="page"><${Loading} error=${runError} /></div>`;
    return html`<${view.View} workspace=${workspace} run=${run ?? undefined} study=${study} query=${query} />`;
  }
  const renderTab = (/** @type {string} */ name) =>
    html`<a href=${buildViewUrl(project, getViewPath(name))} aria-current=${name === viewName ? "page" : undefined}>${VIEWS[name].title}</a>`;

  return html`
    <main class="project">
      <div class="project-bar row">
        <div class="project-name row wrap">
          <h1 title=${project.name}>${project.name}</h1>
          ${project.role === "owner" && html`<${RenameControl} noun="project" path="/projects/${project.id}" name=${project.name} required onRenamed=${refresh} />`}
        </div>
        <nav class="tabs" aria-label="Views">
          ${Object.keys(VIEWS).map((name) => (canEdit || !VIEWS[name].requiresEditor) && renderTab(name))}
        </nav>
        ${project.publication_id && html`<a class="button primary" href="#/publications/${project.publication_id}">Check a site</a>`}
      </div>
      <section class="activity stack" aria-label="Jobs">
        <${ErrorNotice} error=${error} />
        <${JobList} jobs=${jobs.filter((job) => job.kind !== "import" || viewName !== "data")} canEdit=${canEdit} onChange=${refresh} />
        ${canEdit && viewName !== "data" && html`<${DataStatus} workspace=${workspace} />`}
      </section>
      ${renderView()}
    </main>`;
}

/**
 * Reports the uploads and the import questions that are pending in the data view.
 * @param {{workspace: Workspace}} props
 */
function DataStatus({ workspace: { project, layers, uploads } }) {
  const layer = layers.find(({ status }) => status === "needs_input");
  const [group] = uploads.includedGroups;
  /** @type {(title: string, layerId?: string) => unknown} */
  const renderLink = (title, layerId) =>
    html`<a href=${buildViewUrl(project, "data", { layer: layerId })}>${title}</a>`;
  function renderUploads() {
    if (uploads.error)
      return html`<p class="notice error" role="alert">The upload failed. ${uploads.error} ${renderLink("See the files")}</p>`;
    if (!group) return null;
    if (!uploads.isBusy) return html`<p>Files are waiting to be uploaded. ${renderLink("See the files")}</p>`;
    return html`<div>Uploading ${group.name}<progress value=${uploads.progressByPath[group.path] ?? 0} aria-label="Upload of ${group.name}"></progress></div>`;
  }
  return [
    renderUploads(),
    layer && html`<p class="notice warning">“${layer.name}” has a question. ${renderLink("Answer it", layer.id)}</p>`,
  ];
}

/**
 * Explains why there is no map: its study is running, has failed, or has not been started.
 * @param {{workspace: Workspace, study?: Study, failure?: Problem | null}} props
 */
function MapPlaceholder({ workspace, study, failure }) {
  const { project, jobs } = workspace;
  const studyJobs = jobs.filter((job) => (study ? job.id === study.job_id : job.kind === "study"));
  if (!failure && studyJobs.some(isJobActive))
    return html`
      <${Empty} title="Your map is being made">
        <p class="muted">It will appear here. You can close the page meanwhile: the work goes on.</p>
      <//>`;
  const failureDetail = (failure ?? (study && studyJobs[0]?.error))?.detail ?? (study && "The study was cancelled.");
  return html`
    <${Empty} title=${failureDetail ? "No map was made" : "There is no map yet"}>
      <p class="muted">${failureDetail ?? "A map needs the terrain, and the landslides that are known in it."}</p>
      <a class="button primary" href=${buildViewUrl(project, "data")}>Go to the data</a>
    <//>`;
}
