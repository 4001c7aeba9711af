// Creating, listing and deleting envelopes, which are maps of the worst class of several runs.

import { useState } from "../../../../vendor/hooks.js";
import { sendRequest } from "../../../api/client.js";
import { useAction } from "../../../api/hooks.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { FormErrorNotice } from "../../../components/field-errors.js";
import { Form, Input } from "../../../components/forms.js";
import { formatDateTime, JOB_STATUS_TITLES } from "../../../formatting.js";
import { buildViewUrl } from "../../../routing.js";

/**
 * Displays a button, which opens the form that combines `runs` into an envelope.
 * @param {{workspace: Workspace, runs: RunSummary[]}} props
 */
export function EnvelopeButton({ workspace: { project, jobsVersion, refresh }, runs }) {
  const [isOpen, setOpen] = useState(false);
  const runIds = runs.map((run) => run.id);
  const { runAction, isBusy, failure } = useAction(runIds.join() + jobsVersion);
  if (!isOpen) return html`<button onClick=${() => setOpen(true)}>Combine into an envelope</button>`;
  const startEnvelope = (/** @type {FormData} */ fields) =>
    runAction(async () => {
      const name = String(fields.get("name")).trim() || null;
      await sendRequest("POST", `/projects/${project.id}/envelopes`, { runs: runIds, name });
      await refresh();
      setOpen(false);
    });
  return html`
    <${Form} class="inline row wrap" failure=${failure} onSubmit=${startEnvelope}>
      <${Input} label="Name of the envelope" name="name" path="name" maxlength="200" placeholder="optional" />
      <button class="primary" disabled=${isBusy}>Map the worst class</button>
      <button type="button" class="quiet" onClick=${() => setOpen(false)}>Cancel</button>
      <${FormErrorNotice} />
    <//>`;
}

/** @param {{workspace: Workspace}} props */
export function EnvelopeList({ workspace: { project, envelopes, canEdit, refresh } }) {
  const { runAction, isBusy, error } = useAction();
  if (!envelopes.length) return null;
  const deleteEnvelope = (/** @type {Envelope} */ { id, name }) =>
    confirm(`Delete the envelope “${name}”? Its members stay.`) &&
    runAction(() => sendRequest("DELETE", `/envelopes/${id}`).then(refresh));
  /** @param {Envelope} envelope */
  function renderEnvelope(envelope) {
    const { id, name, status, members, created_at } = envelope;
    const memberNames = members.map(
      ({ label, run_label, study_number }) => `${label} (${run_label}, Study ${study_number})`,
    );
    return html`
      <div key=${id} class="row">
        <div class="grow">
          ${status === "successful" ? html`<a href=${buildViewUrl(project, `runs/${id}`)}>${name}</a>` : html`${name} <span class="badge">${JOB_STATUS_TITLES[status]}</span>`}
          <p class="muted">${formatDateTime(created_at)}. ${memberNames.join("; ")}. ${envelope.error?.detail}</p>
        </div>
        ${canEdit && html`<button class="quiet danger" aria-label="Delete ${name}" disabled=${isBusy} onClick=${() => deleteEnvelope(envelope)}>Delete</button>`}
      </div>`;
  }
  return html`
    <section class="card stack" aria-label="Envelopes">
      <h2>Envelopes</h2>
      ${envelopes.map(renderEnvelope)}
      <${ErrorNotice} error=${error} />
    </section>`;
}
