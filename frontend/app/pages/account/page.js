// The account page, and its password form.

import { useState } from "../../../vendor/hooks.js";
import { sendRequest } from "../../api/client.js";
import { useAction, useResource } from "../../api/hooks.js";
import { EventLog } from "../../components/access.js";
import { ErrorNotice, html, Loading } from "../../components/elements.js";
import { Checkbox, createSubmitHandler, Input } from "../../components/forms.js";
import { OwnKeys } from "./keys.js";
import { UserList } from "./users.js";

/**
 * Displays the user's password form, API keys and audit log. An administrator also sees the users.
 * @param {{section: string}} props
 */
export function AccountPage({ section }) {
  const [version, setVersion] = useState(0);
  /** @type {[AccountHolder | null, string]} */
  const [currentUser, error] = useResource("/me", version);
  if (!currentUser) return html`<main class="page"><${Loading} error=${error} /></main>`;
  if (currentUser.scope !== "full" || currentUser.project_id)
    return html`
      <main class="page stack">
        <h1>${currentUser.name}</h1>
        <p class="notice">You signed in with a limited key. To manage the account, sign in with its password.</p>
      </main>`;

  const refreshUser = () => setVersion(version + 1);
  /** @type {Record<string, [title: string, view: unknown]>} */
  const sections = {
    ...((currentUser.has_password || !currentUser.has_oidc_identity) && {
      password: ["Password", html`<${PasswordForm} currentUser=${currentUser} onChange=${refreshUser} />`],
    }),
    keys: ["API keys", html`<${OwnKeys} />`],
    ...(currentUser.is_administrator && {
      users: ["Users", html`<${UserList} currentUser=${currentUser} onChange=${refreshUser} />`],
    }),
    record: ["Record", html`<${EventLog} path="/events" showsProjectNames />`],
  };
  const selectedSection = Object.hasOwn(sections, section) ? section : Object.keys(sections)[0];
  return html`
    <main class="scroller">
      <div class="page stack account">
        <div class="row"><h1>${currentUser.name}</h1>${currentUser.is_administrator && html`<span class="badge">Administrator</span>`}</div>
        <nav class="tabs" aria-label="Account">
          ${Object.entries(sections).map(
            ([name, [title]]) =>
              html`<a href="#/account/${name}" aria-current=${name === selectedSection && "page"}>${title}</a>`,
          )}
        </nav>
        ${sections[selectedSection][1]}
      </div>
    </main>`;
}

/** @param {{currentUser: AccountHolder, onChange: () => void}} props */
function PasswordForm({ currentUser, onChange }) {
  const { runAction, isBusy, error } = useAction();
  const [saveCount, setSaveCount] = useState(0);
  const [revokeKeys, setRevokeKeys] = useState(false);
  const savePassword = createSubmitHandler((fields) =>
    runAction(async () => {
      const password = fields.get("password");
      if (password !== fields.get("again")) throw new Error("The two new passwords differ. Type them again.");
      const current_password = fields.get("current") ?? "";
      await sendRequest("PUT", "/me/password", { password, current_password, revoke_keys: revokeKeys || null });
      setSaveCount(saveCount + 1);
      onChange();
    }),
  );

  return html`
    <form key=${saveCount} class="card stack" onSubmit=${savePassword}>
      <h2>${currentUser.has_password ? "Change your password" : "Choose a password"}</h2>
      <p class="muted">With it you sign in as “${currentUser.name}”. Saving it signs you out everywhere else.</p>
      <input name="username" autocomplete="username" value=${currentUser.name} hidden readonly />
      ${
        currentUser.has_password &&
        html`<${Input} label="Current password" name="current" type="password" autocomplete="current-password" required />`
      }
      <${Input} label="New password" name="password" type="password" autocomplete="new-password" minlength="12" required
        hint="At least 12 characters. A few unrelated words do well." />
      <${Input} label="The same again" name="again" type="password" autocomplete="new-password" required />
      ${
        currentUser.has_password &&
        html`<${Checkbox} label="Revoke my keys and map links for good" checked=${revokeKeys} onChange=${setRevokeKeys}
          hint="Otherwise they are suspended, until you resume those that you recognise." />`
      }
      <${ErrorNotice} error=${error} />
      ${saveCount > 0 && !error && html`<p class="notice" role="status">Your password is saved. <a href="#/">Go to your projects</a></p>`}
      <div><button class="primary" disabled=${isBusy}>Save password</button></div>
    </form>`;
}
