// The list of projects, and the form that creates one.

import { sendRequest } from "../api/client.js";
import { useAction, useResource } from "../api/hooks.js";
import { ErrorNotice, html, Loading } from "../components/elements.js";
import { createSubmitHandler } from "../components/forms.js";
import { formatDateTime } from "../formatting.js";

export function ProjectList() {
  /** @type {[ProjectSummary[] | null, string]} */
  const [projects, loadError] = useResource("/projects");
  const { runAction, isBusy, error } = useAction();
  const createProject = createSubmitHandler((fields) =>
    runAction(async () => {
      const project = await sendRequest("POST", "/projects", { name: fields.get("name") });
      location.hash = `#/projects/${project.id}`;
    }),
  );

  return html`
    <main class="page stack">
      <h1>Projects</h1>
      <p class="muted">A project is one study area. To map it, you need its elevations and its known landslides.</p>
      <form class="row" onSubmit=${createProject}>
        <input class="grow" name="name" aria-label="Project name" placeholder="Name a new project" maxlength="200" required />
        <button class="primary" disabled=${isBusy}>Create project</button>
      </form>
      <${ErrorNotice} error=${error} />
      ${!projects && html`<${Loading} error=${loadError} />`}
      ${projects?.length === 0 && html`<p class="notice">You have no project yet. Name one above, and then drop its files in.</p>`}
      ${projects?.map(
        (project) => html`
          <a class="card row wrap" key=${project.id} href="#/projects/${project.id}">
            <strong class="grow">${project.name}</strong>
            ${project.is_synthetic && html`<span class="badge warning">Synthetic demo</span>`}
            <span class="muted">${formatDateTime(project.created_at)}</span>
          </a>`,
      )}
    </main>`;
}
