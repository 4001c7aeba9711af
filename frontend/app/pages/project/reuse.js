// The reuse view, which scores a finished run against a newer inventory or applies it to changed layers.

import { useReducer } from "../../../vendor/hooks.js";
import { sendRequest } from "../../api/client.js";
import { useAction, useResource } from "../../api/hooks.js";
import { html, Loading } from "../../components/elements.js";
import { FormErrorNotice } from "../../components/field-errors.js";
import { Form, Input, Select } from "../../components/forms.js";
import { isEnvelope } from "../../formatting.js";
import { buildViewUrl, setQuery } from "../../routing.js";
import { RunViewFrame } from "./run-picker.js";
import { Scorings } from "./scorings.js";
import { FACTOR_ROLES, startStudy } from "./study-start.js";

/** @param {RunProps} props */
export function ReuseView({ workspace, run, study, query }) {
  /** @type {[Source[] | null, string]} */
  const [sources, error] = useResource(`/studies/${study.id}/sources`, workspace.jobsVersion);
  if (!sources) return html`<div class="page"><${Loading} error=${error} /></div>`;
  const unusedLayers = workspace.layers.filter(
    (layer) => !sources.some((source) => source.layer_id === layer.id && source.state === "current"),
  );
  return html`
    <${RunViewFrame} title="Use this run on new data" workspace=${workspace}>
      <p class="muted">
        First add the new files under <a href=${buildViewUrl(workspace.project, "data")}>Data</a>. A layer that a scenario brings in stays out of later studies.
      </p>
      <div class="columns">
        <${ScoringForm} key="scoring ${run.id}" workspace=${workspace} run=${run} unusedLayers=${unusedLayers} />
        ${!isEnvelope(run) && html`<${ApplicationForm} key="application ${run.id}" workspace=${workspace} run=${run} study=${study} sources=${sources} unusedLayers=${unusedLayers} />`}
      </div>
      <${Scorings} workspace=${workspace} run=${run} query=${query} />
    <//>`;
}

/**
 * Returns the select options for the usable layers that have one of `roles`. A near-copy of another layer is usable.
 * @param {Layer[]} layers
 * @param {string[]} roles
 */
const getLayerOptions = (layers, ...roles) =>
  layers
    .filter(
      (layer) => (layer.status === "ready" || layer.audit.question?.code === "near_copy") && roles.includes(layer.role),
    )
    .map(({ id, name, version }) => [id, version && version > 1 ? `${name}, version ${version}` : name]);

/**
 * Starts a job that scores `run` against a newer inventory. `unusedLayers` are those that its study did not read.
 * @param {{workspace: Workspace, run: Run, unusedLayers: Layer[]}} props
 */
function ScoringForm({ workspace: { layers, refresh }, run, unusedLayers }) {
  const [editCount, countEdit] = useReducer((count) => count + 1, 0);
  const { runAction, isBusy, failure } = useAction(editCount);
  const startScoring = (/** @type {FormData} */ fields) =>
    runAction(async () => {
      const body = Object.fromEntries([...fields].filter(([, value]) => value));
      setQuery({ scoring: (await sendRequest("POST", `/runs/${run.id}/scorings`, body)).job_id });
      await refresh();
    });
  const inventoryOptions = getLayerOptions(unusedLayers, "inventory");
  const surveyedAreaOptions = getLayerOptions(layers, "surveyed_area");
  return html`
    <${Form} class="card stack" failure=${failure} onInput=${countEdit} onSubmit=${startScoring}>
      <h3>Score it against newer landslides</h3>
      <p class="muted">The best test of a map. Landslides on or beside those that its study had are left out.</p>
      <${Select} label="Inventory" name="inventory" required options=${inventoryOptions.length ? inventoryOptions : { "": "There is no new one yet" }} />
      <${Input} label="Only from" name="since" path="since" type="date" />
      ${surveyedAreaOptions.length > 0 && html`<${Select} label="Area searched" name="surveyed_area" options=${[["", "As for the study"], ...surveyedAreaOptions]} />`}
      <p><button class="primary" disabled=${isBusy || !inventoryOptions.length}>Score the map</button></p>
      <${FormErrorNotice} />
    <//>`;
}

/**
 * Applies the model of `run` to changed layers. `unusedLayers` are those that its study did not read.
 * @param {RunProps & {sources: Source[], unusedLayers: Layer[]}} props
 */
function ApplicationForm({ workspace, run, study, sources, unusedLayers }) {
  const [editCount, countEdit] = useReducer((count) => count + 1, 0);
  const { runAction, isBusy, failure } = useAction(editCount);
  const applyRun = (/** @type {FormData} */ fields) =>
    runAction(async () => {
      const getSelectedLayers = (/** @type {string} */ operation) =>
        Object.fromEntries(
          study.factors.flatMap((name) => {
            const [selectedOperation, id] = String(fields.get(`factor ${name}`)).split(" ");
            return selectedOperation === operation ? [[name, id]] : [];
          }),
        );
      const changes = {
        replace: getSelectedLayers("replace"),
        add: getSelectedLayers("add"),
        dem: fields.getAll("dem"),
      };
      if (Object.values(changes).every((part) => !Object.keys(part).length))
        throw new Error("Choose at least one changed layer.");
      await startStudy(
        workspace,
        { ...changes, name: String(fields.get("name")).trim() || null },
        `/runs/${run.id}/applications`,
      );
    });
  /** @param {Source} source */
  function renderFactorSelect({ name, role }) {
    const isDistance = role === "features";
    const layers = isDistance
      ? getLayerOptions(unusedLayers, role)
      : getLayerOptions(unusedLayers, "factor", "imagery");
    const options = [
      ["", "As it was"],
      ...layers.map(([id, title]) => [`replace ${id}`, `Replace with ${title}`]),
      ...(isDistance ? layers.map(([id, title]) => [`add ${id}`, `Add ${title}`]) : []),
    ];
    return html`<${Select} key=${name} label=${name} name="factor ${name}" options=${options} disabled=${!layers.length} />`;
  }
  const demOptions = sources.some((source) => source.role === "dem") ? getLayerOptions(unusedLayers, "dem") : [];
  const factors = sources.filter((source) => FACTOR_ROLES.includes(source.role));
  const uniqueFactors = [...new Map(factors.map((source) => [source.name, source])).values()];

  return html`
    <${Form} class="card stack" failure=${failure} onInput=${countEdit} onSubmit=${applyRun}>
      <h3>Apply it to changed layers</h3>
      <p class="muted">A new map from the same model and class edges, with no training: for a planned road, other rainfall, or a newer DEM.</p>
      <${Input} label="Name of the scenario" name="name" path="name" maxlength="200" placeholder="optional" />
      ${uniqueFactors.map(renderFactorSelect)}
      ${demOptions.map(
        ([id, title]) => html`
          <label class="choice" key=${id}><input type="checkbox" name="dem" value=${id} />Derive the terrain from ${title}</label>`,
      )}
      <p><button class="primary" disabled=${isBusy}>Make the new map</button></p>
      <${FormErrorNotice} />
    <//>`;
}
