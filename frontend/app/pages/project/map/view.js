// The map view: a run's map, beside its summary and the details of the selected location.

import { useResource } from "../../../api/hooks.js";
import { ErrorNotice, html, Loading } from "../../../components/elements.js";
import { parseLocation } from "../../../components/map/location.js";
import { formatDateTime } from "../../../formatting.js";
import { RunPicker, ScenarioNotice } from "../run-picker.js";
import { isExistingMapKey } from "./layers.js";
import { LocationDetails } from "./location-details.js";
import { RunMap } from "./run-map.js";
import { RunSummaryPanel } from "./summary.js";

/**
 * Displays the map view. `run` and `study` are undefined while the run loads.
 * @param {ViewProps & {run?: Run, study?: Study}} props
 */
export function MapView({ workspace, run, study, query }) {
  const against = query.get("against");
  const [comparedRun, otherError] = useResource(
    against && !isExistingMapKey(against) ? `/runs/${encodeURIComponent(against)}` : null,
    workspace.jobsVersion,
  );
  const otherRun = comparedRun?.metrics && comparedRun.id !== run?.id ? comparedRun : undefined;
  const envelope = workspace.envelopes.find(({ id }) => id === run?.id);
  const record = envelope ?? study;
  const location = parseLocation(query.get("at"));
  return html`
    <div class="workspace">
      <aside class="panel" aria-label="Results">
        <section class="stack">
          <${RunPicker} workspace=${workspace} />
          ${record && html`<p class="muted">Made on ${formatDateTime(record.created_at)}</p>`}
          ${!envelope && html`<${ScenarioNotice} workspace=${workspace} study=${study} />`}
          ${otherRun?.origin && html`<${ScenarioNotice} workspace=${workspace} study=${workspace.studies.find(({ id }) => id === otherRun.study_id)} />`}
          <${ErrorNotice} error=${otherError} />
        </section>
        ${run && location && html`<${LocationDetails} workspace=${workspace} run=${run} otherRun=${otherRun} lat=${location[0]} lon=${location[1]} />`}
        ${run ? html`<${RunSummaryPanel} envelope=${envelope} workspace=${workspace} run=${run} study=${study} />` : html`<${Loading} />`}
      </aside>
      <${RunMap} workspace=${workspace} run=${run} study=${study} otherRun=${otherRun} query=${query} />
    </div>`;
}
