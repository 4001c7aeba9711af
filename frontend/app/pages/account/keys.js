// Creating, listing and revoking API keys.

import { useState } from "../../../vendor/hooks.js";
import { useResource } from "../../api/hooks.js";
import { CopyableText, LifetimeSelect, TokenList, useEditableList } from "../../components/access.js";
import { ErrorNotice, html } from "../../components/elements.js";
import { createSubmitHandler, Input, Select } from "../../components/forms.js";

/** @type {Record<string, string>} */
const SCOPE_TITLES = {
  read: "Read, and check parcels",
  write: "Also upload and run studies",
  full: "All that its user may",
};

/**
 * @param {{projects: ProjectSummary[] | null, list: ReturnType<typeof useEditableList>,
 *   onRevoked?: (id: string) => void}} props
 */
function KeyList({ projects, list, onRevoked }) {
  function describeToken(/** @type {AccountToken} */ key) {
    const projectName = projects?.find((project) => project.id === key.project_id)?.name ?? "one project";
    return SCOPE_TITLES[key.scope] + (key.project_id ? `, in ${projectName}` : "");
  }
  const revokeKey = (/** @type {string} */ id) =>
    list.sendChange("DELETE", `/keys/${id}`, undefined, () => onRevoked?.(id));
  return html`
    <${ErrorNotice} error=${list.error} />
    ${list.items?.length === 0 && html`<p class="muted">There are no keys.</p>`}
    <${TokenList} tokens=${list.items} describeToken=${describeToken} onRevoke=${revokeKey}
      onResume=${(/** @type {string} */ id) => list.sendChange("PATCH", `/keys/${id}`, { is_suspended: false })} />`;
}

/**
 * Lists the keys of the user `userId`, for an administrator.
 * @param {{userId: string}} props
 */
export function UserKeys({ userId }) {
  const [projects] = useResource("/projects");
  return html`<${KeyList} projects=${projects} list=${useEditableList(`/keys?user_id=${userId}`)} />`;
}

export function OwnKeys() {
  /** @type {[ProjectSummary[] | null, string]} */
  const [projects] = useResource("/projects");
  const list = useEditableList("/keys");
  const [newKey, setNewKey] = useState(/** @type {{id: string, token: string} | null} */ (null));
  const createKey = createSubmitHandler((fields) =>
    list.sendChange(
      "POST",
      "/keys",
      { ...Object.fromEntries(fields), project_id: fields.get("project_id") || null },
      setNewKey,
    ),
  );

  return html`
    <form key=${newKey?.id} class="card stack" onSubmit=${createKey}>
      <h2>Make a key</h2>
      <p class="muted">A script sends it as <code>Authorization: Bearer KEY</code>, and acts as you.</p>
      <${Input} label="What it is for" name="name" maxlength="200" required />
      <${Select} label="It may" name="scope" options=${SCOPE_TITLES} />
      <${Select} label="In" name="project_id"
        options=${[["", "All my projects"], ...(projects ?? []).map((project) => [project.id, project.name])]} />
      <${LifetimeSelect} defaultDays="90" />
      <div><button class="primary" disabled=${list.isBusy}>Make key</button></div>
      ${
        newKey &&
        html`<div class="notice stack" role="status">
          <p>Copy it now. It is not shown again.</p>
          <${CopyableText} label="New key" text=${newKey.token} />
        </div>`
      }
    </form>
    <section class="card stack" aria-label="Your keys">
      <h2>Your keys</h2>
      <${KeyList} projects=${projects} list=${list} onRevoked=${(/** @type {string} */ id) => id === newKey?.id && setNewKey(null)} />
    </section>`;
}
