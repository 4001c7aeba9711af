// The forms that publish a run and that amend the current version, each beside its preview.

import { useState } from "../../../../vendor/hooks.js";
import { sendRequest } from "../../../api/client.js";
import { useResource } from "../../../api/hooks.js";
import { waitForJobResult } from "../../../api/jobs.js";
import { html, Loading, Warnings } from "../../../components/elements.js";
import { Checkbox, createSubmitHandler, createValueHandler, Input } from "../../../components/forms.js";
import { useJobAction } from "../../../components/jobs.js";
import { formatCount } from "../../../formatting.js";
import { waitForAnalysis } from "./downloads.js";
import { applyDraft, useDraft } from "./draft.js";
import { ExposureFields, getExposureTerms } from "./exposure-fields.js";
import { getSignOff, LevelFields, NumberInput, ReportSectionFields, RuleFields, SignOffFields } from "./fields.js";
import { OverrideList } from "./overrides.js";
import { PreviewCard, usePreview } from "./preview.js";

/** @typedef {{workspace: Workspace, terms: Terms, draftState: import("./draft.js").DraftState}} FormProps */

/**
 * Displays the form that amends the publication `amendedId`, or else the one that publishes `run`. They share a draft.
 * @param {{workspace: Workspace, run: Run, study: Study, amendedId: string | null}} props
 */
export function PublicationEditor({ workspace, run, study, amendedId }) {
  const [defaultTerms, termsError] = useResource(`/runs/${run.id}/publication-terms`, run.class_areas.length);
  const [amended, amendedError] = useResource(amendedId && `/publications/${amendedId}`);
  const draftState = useDraft(workspace.project.id);
  const [discardCount, setDiscardCount] = useState(0);
  if (!defaultTerms || (amendedId && !amended)) return html`<${Loading} error=${termsError || amendedError} />`;

  function discardDraft() {
    if (!confirm("Discard your unpublished changes, including any new overrides?")) return;
    draftState.discardDraft();
    // A new key remounts the number fields, which keep their own text.
    setDiscardCount(discardCount + 1);
  }
  const props = { key: discardCount, workspace, terms: applyDraft(defaultTerms, draftState.draft), draftState };
  const draftNotice = html`
    <p class="row muted" hidden=${draftState.isEmpty}><span class="grow">This browser keeps your draft until you publish it.</span>
      <button type="button" class="quiet" onClick=${discardDraft}>Discard the draft</button></p>`;
  return amended
    ? html`<${AmendmentForm} ...${props} publication=${amended}>${draftNotice}<//>`
    : html`<${PublicationForm} ...${props} run=${run} bounds=${study.bounds} defaultLevels=${defaultTerms.rules.levels}>${draftNotice}<//>`;
}

/**
 * Returns a submit handler that posts `body` to `path`, calls `onPublished` and opens the new publication.
 * @param {ReturnType<typeof useJobAction>} action
 * @param {string} path
 * @param {object} body
 * @param {() => void} onPublished
 */
const createPublishHandler = (action, path, body, onPublished) =>
  createSubmitHandler(() =>
    action.runAction(async () => {
      const { publication_id } = await sendRequest("POST", path, body).then(action.waitForJob);
      onPublished();
      location.assign(`#/publications/${publication_id}`);
    }),
  );

/** @param {FormProps & {run: Run, bounds: Bounds | null, defaultLevels: Level[], children: unknown}} props */
function PublicationForm({ workspace, terms, draftState, run, bounds, defaultLevels, children }) {
  const { updateTerms, updateRules } = draftState;
  const { title, limits, largest_scale, nearby_metres, rules, overrides, sections } = terms;
  // The acceptance is not part of the draft, because it applies to one run.
  const [acceptsNoSkill, setAcceptsNoSkill] = useState(false);
  const action = useJobAction();
  // The levels' wording does not affect the zoning, so typing it starts no new preview.
  const previewState = usePreview(
    `/runs/${run.id}`,
    { rules: { ...rules, levels: defaultLevels }, overrides, largest_scale },
    { prepare: () => waitForAnalysis(run, ({ job_id }) => waitForJobResult(job_id, () => true)) },
  );
  const { preview } = previewState;
  const body = {
    title,
    limits,
    largest_scale,
    nearby_metres,
    rules,
    overrides,
    previous_number: terms.previous_number,
    sections,
    ...getExposureTerms(terms, workspace.layers),
    ...getSignOff(terms),
    accept_no_skill: acceptsNoSkill,
  };
  return html`
    <div class="columns publishing">
      <form class="card stack" onSubmit=${createPublishHandler(action, `/runs/${run.id}/publications`, body, draftState.discardDraft)}>
        <h2>Publish this map</h2>
        <p class="muted">Its zoning becomes a numbered version that never changes, on which people can check sites.</p>
        <${Warnings} notes=${run.notes} />
        <${Input} label="Title" required maxlength="120" value=${title} onChange=${(/** @type {string} */ title) => updateTerms({ title })} />
        <${RuleFields} rules=${rules} preview=${preview} onChange=${updateRules} />
        <${OverrideList} title="Overrides" overrides=${overrides} levels=${rules.levels} onRemove=${draftState.removeOverride} />
        <${LevelFields} levels=${rules.levels} onChange=${(/** @type {Level[]} */ levels) => updateRules({ levels })} />
        <h3>Limits</h3>
        <textarea aria-label="Limits of use" rows="3" required maxlength="1500" value=${limits} onInput=${createValueHandler((limits) => updateTerms({ limits }))} />
        <${NumberInput} label="Largest scale, 1 to" min="100" step="1" value=${largest_scale}
          onChange=${(/** @type {number} */ largest_scale) => updateTerms({ largest_scale })} />
        <${NumberInput} label="Count landslides within, in metres" min="10" max="10000" value=${nearby_metres}
          onChange=${(/** @type {number} */ nearby_metres) => updateTerms({ nearby_metres })} />
        <${ExposureFields} terms=${terms} layers=${workspace.layers} onChange=${updateTerms} />
        <${ReportSectionFields} sections=${sections} onChange=${(/** @type {Terms["sections"]} */ sections) => updateTerms({ sections })} />
        <${SignOffFields} terms=${terms} onChange=${updateTerms} />
        ${
          preview?.has_skill === false &&
          html`
            <div class="notice error stack">
              <p>In testing, this run did not find landslides better than chance. The publication will say so.</p>
              <${Checkbox} label="I accept that this run has no skill" required checked=${acceptsNoSkill} onChange=${setAcceptsNoSkill} />
            </div>`
        }
        <button class="primary" disabled=${action.isBusy || previewState.isPending}>Publish</button>
        ${action.status}
        ${children}
      </form>
      <${PreviewCard} state=${previewState} workspace=${workspace} bounds=${bounds} levels=${rules.levels} overrides=${overrides}
        author=${terms.author} onAddOverride=${draftState.addOverride} />
    </div>`;
}

/** @param {FormProps & {publication: Publication & {zoning: Zoning}, children: unknown}} props */
function AmendmentForm({ workspace, terms, draftState, publication, children }) {
  const { zoning, has_skill, bounds } = publication;
  const { levels } = zoning;
  const { addedOverrides: overrides, terms: draftTerms } = draftState.draft;
  const path = `/publications/${publication.id}`;
  const action = useJobAction();
  const unchanged = { ...zoning, has_skill, bounds, changes: null, new_landslides: 0, tilePath: `${path}/tiles` };
  const previewState = usePreview(path, { overrides }, { unchanged });
  const newLandslideCount = previewState.preview?.new_landslides;
  // The draft keeps its rules and wording, which an amendment does not publish.
  function removePublishedChanges() {
    const { author, reviewer, note, ...remainingTerms } = draftTerms;
    draftState.updateDraft({ terms: remainingTerms, addedOverrides: [] });
  }
  return html`
    <div class="columns publishing">
      <form class="card stack" onSubmit=${createPublishHandler(action, `${path}/amendments`, { overrides, ...getSignOff(terms) }, removePublishedChanges)}>
        <h2>Amend version ${publication.number}</h2>
        <p class="muted">An amendment adds new landslides and overrides as a new version. It keeps the model, the rules and the
          wording, so other ground does not change.</p>
        <h3>New landslides</h3>
        <p>${newLandslideCount === undefined ? "Not counted yet." : `${formatCount(newLandslideCount)} in the project's inventories that this version lacks.`}${" "}
          <a href="#/projects/${workspace.project.id}/data">Upload more</a></p>
        <${OverrideList} title="New overrides" overrides=${overrides} levels=${levels} onRemove=${draftState.removeOverride} />
        <${SignOffFields} terms=${terms} onChange=${draftState.updateTerms} />
        <button class="primary" disabled=${action.isBusy || previewState.isPending || (newLandslideCount === 0 && !overrides.length)}>Publish the amendment</button>
        ${action.status}
        ${children}
      </form>
      <${PreviewCard} state=${previewState} workspace=${workspace} bounds=${bounds} levels=${levels}
        overrides=${[...zoning.overrides, ...overrides]} author=${terms.author} onAddOverride=${draftState.addOverride} />
    </div>`;
}
