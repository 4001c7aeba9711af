// The list of a project's publications, and the form that compares two of them.

import { useState } from "../../../../vendor/hooks.js";
import { html, Loading } from "../../../components/elements.js";
import { createSubmitHandler, Select } from "../../../components/forms.js";
import { formatDateTime } from "../../../formatting.js";

/** @param {{publications: PublicationSummary[] | null, error: string}} props */
export function VersionList({ publications, error }) {
  const currentVersions = publications?.filter((publication) => !publication.withdrawn_at) ?? [];
  return html`
    <h2>Published maps</h2>
    ${publications ? publications.map(renderVersion) : html`<${Loading} error=${error} />`}
    ${publications?.length === 0 && html`<p class="muted">None yet. Sites and parcels are checked on a published map.</p>`}
    ${currentVersions.length > 1 && html`<${ComparisonForm} publications=${currentVersions} />`}`;
}

/** @param {PublicationSummary} publication */
function renderVersion(publication) {
  const { author, reviewer, amends_number } = publication;
  const state = publication.withdrawn_at ? "Withdrawn" : publication.is_public ? "Public" : "Members only";
  const facts = [
    formatDateTime(publication.published_at),
    author && `by ${author}`,
    reviewer && `reviewed by ${reviewer}`,
    amends_number && `amends version ${amends_number}`,
    !publication.has_zoning && "with no zoning",
  ];
  const content = html`
    <span class="grow"><strong>Version ${publication.number}.</strong> ${publication.title}<br />
      <span class="muted">${[facts.filter(Boolean).join(", "), publication.note].filter(Boolean).join(". ")}</span></span>
    <span class="badge">${state}</span>`;
  if (publication.withdrawn_at) return html`<div class="card row muted">${content}</div>`;
  return html`<a class="card row" href="#/publications/${publication.id}">${content}</a>`;
}

/**
 * Opens one selected version, with its changes from the other. `publications` is newest first.
 * @param {{publications: PublicationSummary[]}} props
 */
function ComparisonForm({ publications }) {
  const [selectedId, setSelectedId] = useState(publications[0].id);
  const options = publications.map(({ id, number }) => [id, `Version ${number}`]);
  const openComparison = createSubmitHandler((fields) =>
    location.assign(`#/publications/${selectedId}?since=${fields.get("since")}`),
  );
  return html`
    <form class="row wrap inline" aria-label="Comparison" onSubmit=${openComparison}>
      <${Select} label="Compare" value=${selectedId} onChange=${setSelectedId} options=${options} />
      <${Select} label="with" name="since" options=${options.filter(([id]) => id !== selectedId)} />
      <button>Show the changes</button>
    </form>`;
}
