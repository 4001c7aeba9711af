// The tables view, which displays and downloads every table of a run and of its study.

import { API_ROOT } from "../../api/client.js";
import { useResource } from "../../api/hooks.js";
import { html, Loading } from "../../components/elements.js";
import { Select } from "../../components/forms.js";
import { ScrollingTable } from "../../components/tables.js";
import { formatHeading, isEnvelope } from "../../formatting.js";
import { setQuery } from "../../routing.js";
import { AnalysisNotice, getStudyStage } from "./analysis.js";
import { RunViewFrame } from "./run-picker.js";

/** @param {RunProps} props */
export function TablesView({ workspace, run, study, query }) {
  const stage = getStudyStage(study, workspace.jobs);
  const scopes = {
    run: "This run",
    ...(stage !== "studying" && !isEnvelope(run) && { study: "All the runs of its study" }),
  };
  const scope = query.get("of") === "study" && scopes.study ? "study" : "run";
  const resourcePath = scope === "study" ? `/studies/${study.id}` : `/runs/${run.id}`;
  /** @type {[string[] | null, string]} */
  const [names, listError] = useResource(`${resourcePath}/tables`, workspace.jobsVersion);
  const name = names?.find((tableName) => tableName === query.get("table")) ?? names?.[0];
  const [table, error] = useResource(name && `${resourcePath}/tables/${name}.json`, workspace.jobsVersion);
  const renderDownloadLink = (/** @type {string} */ path, /** @type {string} */ title) =>
    html`<a class="button" href="${API_ROOT}${resourcePath}/${path}" download>${title}</a>`;

  return html`
    <${RunViewFrame} title="Tables" workspace=${workspace}>
      <${AnalysisNotice} workspace=${workspace} study=${study} />
      <section class="card stack">
        <div class="inline row wrap">
          <${Select} label="Tables of" options=${scopes} value=${scope} onChange=${(/** @type {string} */ newScope) => setQuery({ of: newScope })} />
          <${Select} label="Table" options=${names?.map((tableName) => [tableName, formatHeading(tableName)]) ?? []} value=${name}
            onChange=${(/** @type {string} */ tableName) => setQuery({ table: tableName })} />
          <span class="grow"></span>
          <div class="row wrap">
            ${name && [renderDownloadLink(`tables/${name}.csv`, "CSV"), renderDownloadLink(`tables/${name}.xlsx`, "XLSX")]}
            ${stage === "done" && renderDownloadLink("tables.xlsx", "Workbook of all")}
          </div>
        </div>
        ${
          table
            ? html`<h3>${table.title}</h3><${ScrollingTable} label=${table.title} columns=${table.columns.map(formatHeading)} rows=${table.rows} />`
            : html`<${Loading} error=${listError || error} />`
        }
      </section>
    <//>`;
}
