// The study view, in which an analyst configures, screens and starts a study.

import { sendRequest } from "../../../api/client.js";
import { useAction, useResource } from "../../../api/hooks.js";
import { createLazyComponent, html, Loading } from "../../../components/elements.js";
import { FormErrorNotice } from "../../../components/field-errors.js";
import { Form, Input, parseNumberList } from "../../../components/forms.js";
import { buildCurrentUrl, buildViewUrl, setQuery } from "../../../routing.js";
import { getBlockingReason, startStudy } from "../study-start.js";
import { AhpEditor } from "./ahp.js";
import { buildStudyInputs, buildStudySettings, DEFAULT_DRAFT, useDraft } from "./draft.js";
import { FactorChoices, listFactors } from "./factors.js";
import { AdvancedFields, ModelChoices, UnitFields, ValidationFields } from "./fields.js";
import { LandslideChoices, listLandslides } from "./landslides.js";

const ScreeningResult = createLazyComponent(() => import("./screening.js"), "ScreeningResult");

/** @param {ViewProps} props */
export function StudyView({ workspace, query }) {
  const { project, layers, models, jobs, jobsVersion } = workspace;
  const editor = useDraft(project.id, layers);
  const { draft, updateDraft } = editor;
  const [presets, presetsError] = useResource("/presets");
  const [openApi, schemasError] = useResource("/openapi.json");
  const schemas = openApi?.components.schemas;
  const layersVersion = layers.map((layer) => [layer.version_id, layer.scenario_only]).join();
  const { leftOut, optedIn, terrain, grid_layer, seed, intervals } = draft;
  const fingerprint = JSON.stringify([layersVersion, leftOut, optedIn, terrain, grid_layer, seed, intervals]);
  const currentScreeningId = draft.screening.fingerprint === fingerprint ? draft.screening.jobId : null;
  const screeningId = query.get("screening") ?? currentScreeningId;
  const earlierScreening = jobs.find((job) => job.kind === "screening" && job.result);
  const [screening] = useResource(screeningId && `/jobs/${encodeURIComponent(screeningId)}`, jobsVersion);
  const { runAction, isBusy, failure } = useAction(JSON.stringify([draft, layersVersion]));
  if (!presets || !schemas || !models.length)
    return html`<div class="page"><${Loading} error=${presetsError || schemasError} /></div>`;

  const [factors, landslides] = [listFactors(layers, draft, schemas), listLandslides(layers, draft)];
  const blockingReason = getBlockingReason(layers);
  const submitStudy = () =>
    runAction(async () => {
      await startStudy(workspace, buildStudySettings(draft, { factors, landslides }, schemas, models));
      updateDraft({ name: "" });
    });
  async function startScreening() {
    const inputs = buildStudyInputs(draft, { factors, landslides }, schemas);
    const body = { ...inputs, intervals: parseNumberList(intervals, "intervals")[0] };
    const { job_id } = await sendRequest("POST", `/projects/${project.id}/screenings`, body);
    updateDraft({ screening: { jobId: job_id, fingerprint } });
    setQuery({ screening: null });
    await workspace.refresh();
  }
  const hasScreening = screening?.kind === "screening" && screening.result;

  return html`
    <div class="scroller">
      <div class="sheet stack">
        <${Form} failure=${failure} onSubmit=${submitStudy}>
          <div class="pinned stack">
            <div class="row wrap">
              <h2 class="grow">A new study</h2>
              <button type="button" class="quiet" onClick=${() => updateDraft({ ...DEFAULT_DRAFT, judgements: draft.judgements })}>Back to the defaults</button>
              <button class="primary" disabled=${isBusy || Boolean(blockingReason)}>Run the study</button>
            </div>
            ${blockingReason && html`<p class="notice">${blockingReason} <a href=${buildViewUrl(project, "data")}>Go to the data</a></p>`}
            <${FormErrorNotice} />
          </div>
          <div class="columns">
            <div class="stack">
              <section class="card">
                <${Input} label="Name of the study" path="name" maxlength="200" placeholder="optional" value=${draft.name}
                  onChange=${(/** @type {string} */ name) => updateDraft({ name })} />
              </section>
              <${ModelChoices} ...${editor} models=${models} presets=${presets} />
            </div>
            <div class="stack">
              <section class="card stack">
                <h2>Factors</h2>
                <${FactorChoices} ...${editor} factors=${factors} />
                <div class="row wrap">
                  <button type="button" disabled=${isBusy || Boolean(blockingReason)} onClick=${() => runAction(startScreening)}>Screen these factors</button>
                  ${
                    hasScreening
                      ? html`<button type="button" class="quiet" onClick=${() => document.getElementById("screening")?.scrollIntoView()}>See the screening</button>`
                      : html`<span class="muted">Shows how far they repeat each other.</span>`
                  }
                  ${!screeningId && earlierScreening && html`<a href=${buildCurrentUrl({ screening: earlierScreening.id })}>Open the earlier screening</a>`}
                </div>
              </section>
              <${LandslideChoices} ...${editor} landslides=${landslides} layers=${layers} />
              <${UnitFields} ...${editor} layers=${layers} />
              <${ValidationFields} ...${editor} preset=${presets.find((/** @type {Preset} */ preset) => preset.name === draft.preset)} />
              <${AdvancedFields} ...${editor} factors=${factors} schemas=${schemas} />
            </div>
          </div>
          ${
            draft.models.includes("ahp_icm") &&
            html`<${AhpEditor} factors=${factors.included} judgements=${draft.judgements}
              onChange=${(/** @type {typeof draft.judgements} */ judgements) => updateDraft({ judgements })} />`
          }
        <//>
        ${hasScreening && html`<${ScreeningResult} job=${screening} isCurrent=${screening.id === currentScreeningId} />`}
      </div>
    </div>`;
}
