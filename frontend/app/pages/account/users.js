// The management of users, for administrators.

import { useState } from "../../../vendor/hooks.js";
import { CopyableText, ListEntry, useEditableList } from "../../components/access.js";
import { ErrorNotice, html } from "../../components/elements.js";
import { Checkbox, createSubmitHandler } from "../../components/forms.js";
import { UserKeys } from "./keys.js";

/** @param {{currentUser: AccountHolder, onChange: () => void}} props */
export function UserList({ currentUser, onChange }) {
  const { items, sendChange, isBusy, error } = useEditableList("/users", onChange);
  const [invitedUser, setInvitedUser] = useState(/** @type {InvitedUser | null} */ (null));
  const [expandedUserId, setExpandedUserId] = useState("");
  const addUser = createSubmitHandler((fields) => {
    setExpandedUserId("");
    sendChange("POST", "/users", { name: fields.get("name") }, setInvitedUser);
  });

  /** @param {AccountUser} user */
  function renderUser(user) {
    const isExpanded = user.id === expandedUserId;
    const states = [
      user.id === currentUser.id && "You",
      user.is_administrator && "Administrator",
      user.is_disabled && "Disabled",
      user.has_oidc_identity && "Organisation sign-in",
      !user.has_password && "No password",
    ];
    return html`
      <${ListEntry} key=${user.id} title=${user.name} detail=${states.filter(Boolean).join(" · ")}>
        <button class="quiet" aria-label="Manage ${user.name}" aria-expanded=${isExpanded}
          onClick=${() => setExpandedUserId(isExpanded ? "" : user.id)}>Manage</button>
        ${
          isExpanded &&
          html`<div class="user-details stack">
            <${UserControls} user=${user} sendChange=${sendChange} onInvited=${setInvitedUser} />
            <${ErrorNotice} error=${error} />
            ${invitedUser?.id === user.id && html`<${Invitation} user=${invitedUser} />`}
            <h3>Keys</h3>
            <${UserKeys} key=${invitedUser?.link} userId=${user.id} />
          </div>`
        }
      <//>`;
  }

  return html`
    <section class="card stack" aria-label="Users">
      <h2>Users</h2>
      <p class="muted">A new user sees no project until they make one, or its owner shares it with them.</p>
      <form key=${invitedUser?.link} class="row" onSubmit=${addUser}>
        <input class="grow" name="name" aria-label="New user’s name" placeholder="Name a new user" maxlength="200" required />
        <button class="primary" disabled=${isBusy}>Add user</button>
      </form>
      ${!expandedUserId && html`<${ErrorNotice} error=${error} />`}
      ${invitedUser && !expandedUserId && items?.some((/** @type {AccountUser} */ user) => user.id === invitedUser.id) && html`<${Invitation} user=${invitedUser} />`}
      <ul>${items?.map(renderUser)}</ul>
    </section>`;
}

/** @param {{user: InvitedUser}} props */
function Invitation({ user }) {
  if (!user.link)
    return html`<p class="notice" role="status">The password is removed. To get a sign-in link, enable “${user.name}” and reset it again.</p>`;
  // Behind a proxy, only the browser is certain to know the public origin.
  const link = `${location.origin}/${new URL(user.link).hash}`;
  return html`
    <div class="notice stack" role="status">
      <p>Send this to “${user.name}”. It signs them in once, within a day, to choose a password.</p>
      <${CopyableText} label="Sign-in link" text=${link} />
    </div>`;
}

/**
 * @param {{user: AccountUser, sendChange: ReturnType<typeof useEditableList>["sendChange"],
 *   onInvited: (user: InvitedUser) => void}} props
 */
function UserControls({ user, sendChange, onInvited }) {
  const path = `/users/${user.id}`;
  const [revokeKeys, setRevokeKeys] = useState(false);
  const resetPassword = () =>
    confirm(`End the password and the logins of “${user.name}”, and suspend their keys and map links?`) &&
    sendChange("POST", `${path}/password-reset`, { revoke_keys: revokeKeys || null }, onInvited);
  const deleteUser = () =>
    confirm(`Delete “${user.name}”? Their work and its record stay.`) && sendChange("DELETE", path);
  /** @param {"is_administrator" | "is_disabled"} name */
  const bindFlag = (name) => ({
    checked: user[name],
    onChange: () => sendChange("PATCH", path, { [name]: !user[name] }),
  });
  return html`
    <${Checkbox} label="Administrator" hint="Manages users, and is an owner of every project." ...${bindFlag("is_administrator")} />
    <${Checkbox} label="Disabled" hint="Cannot sign in. Their keys and map links stop working." ...${bindFlag("is_disabled")} />
    <div class="row wrap">
      <button onClick=${resetPassword}>Reset password</button>
      <${Checkbox} label="and revoke their keys and map links" checked=${revokeKeys} onChange=${setRevokeKeys} />
    </div>
    <div><button class="danger" onClick=${deleteUser}>Delete user</button></div>`;
}
