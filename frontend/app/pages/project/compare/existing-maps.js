// The scores of an office's existing maps on a study's held-out landslides, against each of its runs.

import { sendRequest } from "../../../api/client.js";
import { useAction } from "../../../api/hooks.js";
import { ErrorNotice, Facts, html, Warnings } from "../../../components/elements.js";
import { ScrollingTable } from "../../../components/tables.js";
import { formatDecimal, formatInterval, formatPercent, formatRunTitle, formatScore } from "../../../formatting.js";
import { buildViewUrl } from "../../../routing.js";
import { getStudyStage } from "../analysis.js";
import { formatExistingMapKey, listExistingMaps } from "../map/layers.js";

const COLUMNS = ["Run", "Its AUC there", "Run less map", "Paired 95% interval", "Better"];

/** @param {{workspace: Workspace, study: Study}} props */
export function ExistingMapScores({ workspace: { project, layers, jobs, models, canEdit, refresh }, study }) {
  const { runAction, isBusy, error } = useAction();
  const unscoredLayers = listExistingMaps(layers).filter(
    ({ id, version }) => !study.existing_maps.some((result) => result.layer_id === id && result.version === version),
  );
  const isAnalyzing = ["studying", "analysing"].includes(getStudyStage(study, jobs));
  const scoreMaps = () => runAction(() => sendRequest("POST", `/studies/${study.id}/analysis`).then(refresh));

  /** @param {Study["existing_maps"][number]} result */
  function renderResult(result) {
    const rows = result.differences.map(({ run_id, run_auc, difference, interval }) => {
      const run = study.runs.find(({ id }) => id === run_id);
      const url = buildViewUrl(project, `runs/${run_id}`, { against: formatExistingMapKey(result.layer_id) });
      const [low, high] = interval ?? [0, 0];
      return [
        html`<a href=${url}>${run && formatRunTitle(run, models)}</a>`,
        formatDecimal(run_auc),
        formatDecimal(difference),
        formatInterval(interval),
        low > 0 ? "the run" : high < 0 ? "the existing map" : "unclear",
      ];
    });
    return html`
      <section class="card stack" aria-label="Existing map ${result.name}">
        <h3>Existing map: ${result.name}, version ${result.version}</h3>
        <${Facts} facts=${[
          ["AUC on the held-out landslides", formatScore(result) || "It covers too few of them"],
          ["Landslides that it covers", formatPercent(result.landslide_coverage)],
          ["Area that it covers", formatPercent(result.area_coverage)],
          ["AUC with its gaps ranked lowest", result.gaps_as_lowest && formatScore(result.gaps_as_lowest)],
        ]} />
        <${Warnings} notes=${result.notes} />
        ${rows.length > 0 && html`<${ScrollingTable} label="Runs against ${result.name}" columns=${COLUMNS} rows=${rows} />`}
      </section>`;
  }
  return html`
    ${study.existing_maps.map(renderResult)}
    ${
      unscoredLayers.length > 0 &&
      html`
        <div class="notice row wrap">
          <span class="grow">Not yet scored in this study: ${unscoredLayers.map(({ name }) => `“${name}”`).join(", ")}.</span>
          ${canEdit && html`<button disabled=${isBusy || isAnalyzing} onClick=${scoreMaps}>Score existing maps</button>`}
        </div>`
    }
    <${ErrorNotice} error=${error} />`;
}
