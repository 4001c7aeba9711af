// The addresses of a publication's page and of its services.

import { useState } from "../../../vendor/hooks.js";
import { CopyableText } from "../../components/access.js";
import { html } from "../../components/elements.js";
import { Select } from "../../components/forms.js";
import { EndpointUrls, getCurrentVersionPath, getPublicationEndpoints } from "../../components/map-urls.js";

/** @param {{publication: Publication}} props */
export function LinksSection({ publication }) {
  const { id, project_id, number, is_public, latest_number } = publication;
  const [target, setTarget] = useState(number === latest_number ? "current" : "version");
  const isCurrent = target === "current";
  const options = { current: "The current version", version: `Version ${number} only` };
  return html`
    <section aria-label="Links">
      <details>
        <summary>Links for people and for a GIS</summary>
        <div class="stack inside">
          <${Select} label="They lead to" options=${options} value=${target} onChange=${setTarget}
            hint=${isCurrent && "A new version opens for the public only once an owner has made it public."} />
          <${CopyableText} label="This page" text="${location.origin}/#/${isCurrent ? `current/${project_id}` : `publications/${id}`}" />
          ${
            is_public
              ? html`<${EndpointUrls} path=${isCurrent ? getCurrentVersionPath(project_id) : `/publications/${id}`} endpoints=${getPublicationEndpoints(publication)} />`
              : html`<p class="muted">This version is private, so a GIS needs a <a href="#/projects/${project_id}/sharing">map link</a>.</p>`
          }
        </div>
      </details>
    </section>`;
}
