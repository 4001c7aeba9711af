// The sharing view: a project's members, map links and audit log, and its deletion.

import { useState } from "../../../vendor/hooks.js";
import { sendRequest } from "../../api/client.js";
import { useAction, useResource } from "../../api/hooks.js";
import {
  CopyableText,
  EventLog,
  LifetimeSelect,
  ListEntry,
  TokenList,
  useEditableList,
} from "../../components/access.js";
import { ErrorNotice, html } from "../../components/elements.js";
import { createSubmitHandler, createValueHandler, Input, renderOptions, Select } from "../../components/forms.js";
import { EndpointUrls, getPublicationEndpoints, RUN_ENDPOINTS } from "../../components/map-urls.js";
import { formatDateTime } from "../../formatting.js";

/** @param {ViewProps} props */
export function SharingView({ workspace: { project } }) {
  const { runAction, isBusy, error } = useAction();
  function deleteProject() {
    if (!confirm(`Delete “${project.name}” with all its layers and maps? This cannot be undone.`)) return;
    runAction(() => sendRequest("DELETE", `/projects/${project.id}`).then(() => location.assign("#/")));
  }
  return html`
    <div class="scroller">
      <div class="page stack">
        <${AccessSections} project=${project} />
        ${
          project.role === "owner" &&
          html`
            <section class="card stack">
              <div class="row wrap">
                <p class="grow muted">Deleting the project removes its layers, studies and maps, for everyone.</p>
                <button class="danger" disabled=${isBusy} onClick=${deleteProject}>Delete project</button>
              </div>
              <${ErrorNotice} error=${error} />
            </section>`
        }
      </div>
    </div>`;
}

/**
 * Displays the project's members, map links and audit log.
 * @param {{project: Project}} props
 */
function AccessSections({ project }) {
  const [version, setVersion] = useState(0);
  const path = `/projects/${project.id}`;
  // The role is refetched because an owner can change their own role here.
  const role = useResource(path, version)[0]?.role;
  const onChange = () => setVersion((previous) => previous + 1);
  return html`
    <div class="stack account">
      <${Members} path=${path} isOwner=${role === "owner"} onChange=${onChange} />
      <${MapLinks} path=${path} canCreate=${role === "owner" || role === "editor"} version=${version} onChange=${onChange} />
      <${EventLog} path="${path}/events" version=${version} />
    </div>`;
}

/** @type {Record<string, string>} */
const MEMBER_ROLE_TITLES = { viewer: "Viewer", editor: "Editor", owner: "Owner" };

/** @param {{path: string, isOwner: boolean, onChange: () => void}} props */
function Members({ path, isOwner, onChange }) {
  const { items, sendChange, isBusy, error } = useEditableList(`${path}/members`, onChange);
  const [addedCount, setAddedCount] = useState(0);
  const addMember = createSubmitHandler((fields) =>
    sendChange("POST", `${path}/members`, Object.fromEntries(fields), () => setAddedCount(addedCount + 1)),
  );

  /** @param {AccountMember} member */
  function renderMember({ id, name, role }) {
    if (!isOwner)
      return html`<${ListEntry} key=${id} title=${name}><span class="badge">${MEMBER_ROLE_TITLES[role]}</span><//>`;
    const removeMember = () =>
      confirm(`Remove “${name}”? Their map links for this project end too.`) && sendChange("DELETE", `/members/${id}`);
    return html`
      <${ListEntry} key=${id} title=${name}>
        <select aria-label="Role of ${name}" value=${role}
          onChange=${createValueHandler((role) => sendChange("PATCH", `/members/${id}`, { role }))}>${renderOptions(MEMBER_ROLE_TITLES)}</select>
        <button class="quiet danger" aria-label="Remove ${name}" onClick=${removeMember}>Remove</button>
      <//>`;
  }

  return html`
    <section class="card stack" aria-label="Members">
      <h2>Members</h2>
      <p class="muted">Only members and administrators can open this project. A viewer reads it and checks parcels. An
        ${" "}editor also uploads, runs studies and publishes. An owner also shares it, makes maps public and deletes it.</p>
      <ul>${items?.map(renderMember)}</ul>
      ${
        isOwner &&
        html`<form key=${addedCount} class="row" onSubmit=${addMember}>
          <input class="grow" name="name" aria-label="User’s name" placeholder="A user’s name" maxlength="200" required />
          <select name="role" aria-label="New member’s role">${renderOptions(MEMBER_ROLE_TITLES)}</select>
          <button class="primary" disabled=${isBusy}>Add</button>
        </form>`
      }
      <${ErrorNotice} error=${error} />
    </section>`;
}

/** @param {{path: string, canCreate: boolean, version: number, onChange: () => void}} props */
function MapLinks({ path, canCreate, version, onChange }) {
  const { items, sendChange, isBusy, error } = useEditableList(`${path}/map-tokens`, onChange, version);
  const [newToken, setNewToken] = useState(/** @type {{id: string, token: string} | null} */ (null));
  const createToken = createSubmitHandler((fields) =>
    sendChange("POST", `${path}/map-tokens`, Object.fromEntries(fields), setNewToken),
  );
  const isNewTokenListed = items?.some((/** @type {AccountToken} */ token) => token.id === newToken?.id);

  return html`
    <section class="card stack" aria-label="Map links">
      <h2>Map links</h2>
      <p class="muted">For QGIS, ArcGIS or a web map. Anyone who has one can see and download all of this project’s maps,
        ${" "}and nothing else. ${!canCreate && "An editor or an owner can make one."}</p>
      <${TokenList} tokens=${items} describeToken=${(/** @type {AccountToken} */ token) => `Made by ${token.user_name}`}
        onRevoke=${(/** @type {string} */ id) => sendChange("DELETE", `/map-tokens/${id}`)}
        onResume=${(/** @type {string} */ id) => sendChange("PATCH", `/map-tokens/${id}`, { is_suspended: false })} />
      ${newToken && isNewTokenListed && html`<${MapUrls} path=${path} token=${newToken.token} />`}
      ${
        canCreate &&
        html`<form key=${newToken?.id} class="stack" onSubmit=${createToken}>
          <${Input} label="What it is for" name="name" maxlength="200" required />
          <${LifetimeSelect} defaultDays="365" />
          <div><button class="primary" disabled=${isBusy}>Make map link</button></div>
        </form>`
      }
      <${ErrorNotice} error=${error} />
    </section>`;
}

/** @param {{path: string, token: string}} props */
function MapUrls({ path, token }) {
  /** @type {[Study[] | null, string]} */
  const [studies] = useResource(`${path}/studies`);
  /** @type {[PublicationSummary[] | null, string]} */
  const [publications] = useResource(`${path}/publications`);
  const [selectedPath, setSelectedPath] = useState("");
  const versions = (publications ?? []).filter((publication) => !publication.withdrawn_at);
  const currentMaps = versions.slice(0, 1).map((publication) => ({
    path: `${path}/publications/current`,
    title: "The current published version, always",
    endpoints: getPublicationEndpoints(publication),
  }));
  const versionMaps = versions.map((publication) => ({
    path: `/publications/${publication.id}`,
    title: `Version ${publication.number} only: ${publication.title}`,
    endpoints: getPublicationEndpoints(publication),
  }));
  const runMaps = (studies ?? []).flatMap((study) =>
    study.runs
      .filter((run) => run.metrics)
      .map((run) => ({
        path: `/runs/${run.id}`,
        title: `Run ${run.label}, ${run.intervals} intervals, ${formatDateTime(study.created_at)}`,
        endpoints: RUN_ENDPOINTS,
      })),
  );
  const maps = publications ? [...currentMaps, ...versionMaps, ...runMaps] : [];
  const map = maps.find((option) => option.path === selectedPath) ?? maps[0];
  return html`
    <div class="notice stack" role="status">
      <p>Copy what you need now. The token is not shown again.</p>
      ${
        map &&
        html`
          <${Select} label="Map" options=${maps.map((option) => [option.path, option.title])} value=${map.path} onChange=${setSelectedPath}
            hint=${map.endpoints === RUN_ENDPOINTS && "A run shows susceptibility, not the zoning, and it can change. Give planners a published version."} />
          <${EndpointUrls} path=${map.path} endpoints=${map.endpoints} token=${token} />`
      }
      <${CopyableText} label="Token alone" text=${token} />
    </div>`;
}
