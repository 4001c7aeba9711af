// The selection of a run, and the frame of the views that display one run.

import { getFinishedRuns } from "../../api/workspace.js";
import { html } from "../../components/elements.js";
import { createValueHandler, renderOptions } from "../../components/forms.js";
import { formatDateTime, formatOrigin, formatRunName, formatStudyName } from "../../formatting.js";
import { buildCurrentUrl, buildViewUrl, getCurrentRoute } from "../../routing.js";

/**
 * Renders the project's finished runs as select options, grouped by study, followed by its envelopes.
 * @param {Workspace} workspace
 * @param {string} [excludedRunId]
 */
export function renderRunOptions(workspace, excludedRunId) {
  /** @type {(key: string, label: string, options: string[][]) => unknown} */
  function renderGroup(key, label, options) {
    const includedOptions = options.filter(([id]) => id !== excludedRunId);
    return (
      includedOptions.length > 0 &&
      html`<optgroup key=${key} label=${label}>${renderOptions(includedOptions)}</optgroup>`
    );
  }
  const studyGroups = workspace.studies.map((study) =>
    renderGroup(
      study.id,
      `${formatStudyName(study)}, ${formatDateTime(study.created_at)}`,
      getFinishedRuns([study]).map((run) => [run.id, formatRunName(run, [], workspace)]),
    ),
  );
  const envelopes = workspace.envelopes.filter(({ status }) => status === "successful");
  return [
    ...studyGroups,
    renderGroup(
      "envelopes",
      "Envelopes",
      envelopes.map(({ id, name }) => [id, name]),
    ),
  ];
}

/**
 * Displays the source run and the changed layers of `study`, if it is a scenario.
 * @param {{workspace: Workspace, study?: Study}} props
 */
export function ScenarioNotice({ workspace: { project, studies }, study }) {
  if (!study?.origin) return null;
  const { run_id, study_id } = study.origin;
  return html`
    <p class="notice">
      <strong>${formatStudyName(study)}.</strong> ${formatOrigin(study.origin)}. ${" "}
      ${studies.some(({ id }) => id === study_id) && html`<a href=${buildViewUrl(project, `runs/${run_id}`)}>Open the source run</a>`}
    </p>`;
}

/**
 * Displays a select that navigates to the current view of another run.
 * @param {{workspace: Workspace}} props
 */
export function RunPicker({ workspace }) {
  const { parts, query } = getCurrentRoute();
  /** @param {string} id */
  function selectRun(id) {
    const against = query.get("against") === id ? parts[3] : query.get("against");
    location.assign(buildCurrentUrl({ against, scoring: null }, parts.with(3, id).join("/")));
  }
  return html`<select aria-label="Map to show" value=${parts[3]} onChange=${createValueHandler(selectRun)}>${renderRunOptions(workspace)}</select>`;
}

/**
 * Displays a scrolling view below its title and the run picker.
 * @param {{title: string, workspace: Workspace, children: unknown}} props
 */
export function RunViewFrame({ title, workspace, children }) {
  const runId = getCurrentRoute().parts[3];
  const study = workspace.studies.find(({ runs }) => runs.some(({ id }) => id === runId));
  return html`
    <div class="scroller">
      <div class="sheet stack">
        <div class="row wrap"><h2>${title}</h2><${RunPicker} workspace=${workspace} /></div>
        <${ScenarioNotice} workspace=${workspace} study=${study} />
        ${children}
      </div>
    </div>`;
}
