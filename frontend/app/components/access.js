// Components that the account page and a project's sharing view both use.

import { useRef, useState } from "../../vendor/hooks.js";
import { sendRequest } from "../api/client.js";
import { useAction, useResource } from "../api/hooks.js";
import { formatDateTime } from "../formatting.js";
import { ErrorNotice, html } from "./elements.js";
import { Select } from "./forms.js";

const LIFETIMES = { 7: "A week", 30: "30 days", 90: "90 days", 365: "A year", 3650: "Ten years" };

/**
 * Fetches the list at `path`. `sendChange` sends a request and then refetches the list, as does a change of
 * `externalVersion`.
 * @param {string} path
 * @param {() => void} [onChange]
 * @param {number} [externalVersion]
 */
export function useEditableList(path, onChange, externalVersion = 0) {
  const [version, setVersion] = useState(0);
  const [items, loadError] = useResource(path, version + externalVersion);
  const { runAction, isBusy, error } = useAction();
  /**
   * @param {string} method
   * @param {string} requestPath
   * @param {object} [body]
   * @param {(response: any) => void} [onDone]
   */
  async function sendChange(method, requestPath, body, onDone) {
    await runAction(() => sendRequest(method, requestPath, body).then(onDone));
    setVersion((previous) => previous + 1);
    onChange?.();
  }
  return { items, sendChange, isBusy, error: error || loadError };
}

/** @param {{defaultDays: string}} props */
export function LifetimeSelect({ defaultDays }) {
  const [days, setDays] = useState(defaultDays);
  return html`<${Select} label="It lasts" name="days" options=${LIFETIMES} value=${days} onChange=${setDays} />`;
}

/** @param {{label: string, text: string}} props */
export function CopyableText({ label, text }) {
  const inputRef = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [copiedText, setCopiedText] = useState("");
  const buttonText = copiedText === text ? "Copied" : "Copy";
  function copyText() {
    // Without TLS the clipboard API is unavailable, so the text is also selected for the user to copy.
    inputRef.current?.select();
    navigator.clipboard?.writeText(text).then(() => setCopiedText(text));
  }
  return html`
    <div class="copyable">
      <span>${label}</span>
      <input ref=${inputRef} aria-label=${label} value=${text} readonly />
      <button type="button" aria-label="${buttonText}: ${label}" onClick=${copyText}>${buttonText}</button>
    </div>`;
}

/** @param {{title: unknown, detail?: string, children?: unknown}} props */
export function ListEntry({ title, detail, children }) {
  return html`
    <li class="entry row wrap">
      <div class="grow"><div>${title}</div>${detail && html`<div class="muted">${detail}</div>`}</div>
      ${children}
    </li>`;
}

/**
 * Lists API keys or map tokens, each with a button that revokes it.
 * @param {{tokens: AccountToken[] | null, describeToken: (token: AccountToken) => string,
 *   onRevoke: (id: string) => void, onResume: (id: string) => void}} props
 */
export function TokenList({ tokens, describeToken, onRevoke, onResume }) {
  const renderToken = (/** @type {AccountToken} */ token) => {
    const name = token.name ?? "Unnamed";
    const expiry = token.expires_at ? `Expires ${formatDateTime(token.expires_at)}` : "Never expires";
    const parentNote = token.parent_id ? ", or with the key that made it" : "";
    const confirmRevocation = () =>
      confirm(`Revoke “${name}”? Whatever uses it stops working at once.`) && onRevoke(token.id);
    return html`
      <${ListEntry} key=${token.id} title=${name} detail="${token.is_suspended ? "Suspended. " : ""}${describeToken(token)}. ${expiry}${parentNote}.">
        ${token.is_suspended && html`<button class="quiet" aria-label="Resume ${name}" onClick=${() => onResume(token.id)}>Resume</button>`}
        <button class="quiet danger" aria-label="Revoke ${name}" onClick=${confirmRevocation}>Revoke</button>
      <//>`;
  };
  return html`<ul>${tokens?.map(renderToken)}</ul>`;
}

const EVENTS_PER_PAGE = 20;

/** @type {Record<string, string>} */
const ACTION_DESCRIPTIONS = {
  create_project: "created the project",
  delete_project: "deleted the project",
  upload_layer: "uploaded",
  change_layer: "changed the layer",
  delete_layer: "deleted the layer",
  start_study: "started",
  start_screening: "screened the factors of",
  start_analysis: "started the analysis of",
  delete_study: "deleted",
  change_classes: "changed the classes of",
  score_run: "scored",
  apply_run: "applied a model to changed layers, as",
  publish_run: "published",
  set_layer_visibility: "chose whether the public sees",
  set_visibility: "chose who may open",
  withdraw_publication: "withdrew",
  cancel_job: "cancelled the job",
  add_member: "added the member",
  change_member: "changed the role of",
  remove_member: "removed the member",
  create_map_token: "made the map link",
  revoke_map_token: "revoked the map link",
  create_key: "made the key",
  revoke_key: "revoked the key",
  change_key: "suspended or resumed the key",
  change_map_token: "suspended or resumed the map link",
  link_identity: "linked an organisation’s sign-in to",
  create_link: "made a sign-in link for",
  create_user: "added the user",
  change_user: "changed the user",
  delete_user: "deleted the user",
  change_password: "changed the password of",
  reset_password: "reset the password of",
};

/**
 * Displays the audit log at `path`, one page at a time.
 * @param {{path: string, version?: number, showsProjectNames?: boolean}} props
 */
export function EventLog({ path, version, showsProjectNames }) {
  const [offset, setOffset] = useState(0);
  /** @type {[AccountEvent[] | null, string]} */
  const [events, error] = useResource(`${path}?offset=${offset}&limit=${EVENTS_PER_PAGE + 1}`, version);
  const hasOlder = (events?.length ?? 0) > EVENTS_PER_PAGE;

  /** @param {AccountEvent} event */
  function renderEvent(event) {
    const description = ACTION_DESCRIPTIONS[event.action] ?? `${event.action.replaceAll("_", " ")}:`;
    const title = html`<strong>${event.user_name ?? "A command on the server"}</strong> ${description} <bdi>${event.subject}</bdi>`;
    const details = [
      formatDateTime(event.created_at),
      showsProjectNames && event.project_name,
      event.key_name && `Key: ${event.key_name}`,
    ];
    return html`<${ListEntry} key=${event.id} title=${title} detail=${details.filter(Boolean).join(" · ")} />`;
  }

  return html`
    <section class="card stack" aria-label="Record of changes">
      <h2>Record of changes</h2>
      <${ErrorNotice} error=${error} />
      ${events?.length === 0 && html`<p class="muted">Nothing is recorded yet.</p>`}
      <ul>${events?.slice(0, EVENTS_PER_PAGE).map(renderEvent)}</ul>
      ${
        (offset > 0 || hasOlder) &&
        html`<div class="row">
          <button disabled=${!offset} onClick=${() => setOffset(offset - EVENTS_PER_PAGE)}>Newer</button>
          <button disabled=${!hasOlder} onClick=${() => setOffset(offset + EVENTS_PER_PAGE)}>Older</button>
        </div>`
      }
    </section>`;
}
