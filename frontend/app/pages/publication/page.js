// The page of a publication, on which planners check sites.

import { useEffect, useRef, useState } from "../../../vendor/hooks.js";
import { useResource } from "../../api/hooks.js";
import { Empty, ErrorNotice, html, Loading } from "../../components/elements.js";
import { getCurrentVersionPath } from "../../components/map-urls.js";
import { formatDateTime } from "../../formatting.js";
import { CheckList } from "./check-list.js";
import { ChangesSection, useComparison } from "./comparison.js";
import { AccessSection, ActionsSection, DownloadsSection, LimitsSection } from "./details.js";
import { LinksSection } from "./links.js";
import { PublishedMap } from "./map.js";
import { SiteAssessment } from "./site-assessment.js";
import { CheckForm, CheckResult, MAX_DRAWN_SITES } from "./site-checks.js";
import { SiteSearch } from "./site-search.js";
import { normalizeSiteName, useSiteSelection } from "./site-selection.js";
import { InaccessibleNotice, NewerVersionNotice, useVersionStatus, WithdrawnNotice } from "./version-status.js";

/**
 * Displays the current version of the project `projectId`. The address does not change, so a bookmark stays current.
 * @param {{projectId: string, query: URLSearchParams}} props
 */
export function CurrentVersionPage({ projectId, query }) {
  const [publication, error] = useResource(getCurrentVersionPath(projectId));
  if (publication) return html`<${PublicationPage} publicationId=${publication.id} query=${query} />`;
  const notice = html`<${Empty} title="This map cannot be opened"><p role="alert">${error}</p><//>`;
  return html`<main class="page">${error ? notice : html`<${Loading} />`}</main>`;
}

/**
 * Fetches and displays the publication `publicationId`.
 * @param {{publicationId: string, query: URLSearchParams}} props
 */
export function PublicationPage({ publicationId, query }) {
  const [version, setVersion] = useState(0);
  const reload = () => setVersion((previous) => previous + 1);
  const [publication, error] = useResource(`/publications/${publicationId}`, version);
  // The query changes with each selected site, so every assessment comes with a fresh status.
  const { status, isInaccessible } = useVersionStatus(publicationId, `${version} ${query}`);
  if (isInaccessible) return html`<main class="page"><${InaccessibleNotice} /></main>`;
  if (status?.withdrawn_at) return html`<main class="page"><${WithdrawnNotice} status=${status} /></main>`;
  if (error)
    return html`
      <main class="page">
        <${Empty} title="This map cannot be opened"><p role="alert">${error}</p><button onClick=${reload}>Try again</button><//>
      </main>`;
  if (!publication) return html`<main class="page"><${Loading} /></main>`;
  return html`<${PublicationWorkspace} publication=${publication} status=${status} query=${query} onChange=${reload} />`;
}

/**
 * @param {{publication: Publication, status: VersionStatus | null, query: URLSearchParams, onChange: () => void}} props
 */
function PublicationWorkspace({ publication, status, query, onChange }) {
  const [referenceLayers] = useResource(`/publications/${publication.id}/reference-layers`, publication);
  const jobId = publication.role && query.get("check")?.match(/^[\w-]+$/)?.[0];
  const [job, jobError] = useResource(jobId && `/jobs/${jobId}`);
  const result = job?.result?.publication_id === publication.id && job.result.totals && job.result;
  const [checkedSites] = useResource(result && result.sites <= MAX_DRAWN_SITES ? `/jobs/${jobId}/file` : null);
  const { site, assessment, error, hasSelection, selectSite, retry } = useSiteSelection(
    publication,
    query,
    checkedSites?.features,
    result?.first_segments,
  );
  const sinceId = publication.role && query.get("since");
  const [comparison, comparisonError] = useComparison(publication, sinceId);

  const assessmentRef = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    if (assessment) assessmentRef.current?.querySelector(".verdict")?.scrollIntoView({ block: "nearest" });
  }, [assessment]);
  useEffect(() => {
    document.title = `${publication.title} · Headscarp`;
    return () => {
      document.title = "Headscarp";
    };
  }, [publication.title]);

  return html`
    <main class="workspace planner">
      <div class="panel">
        <section class="stack heading">
          <${PublicationHeading} publication=${publication} />
          <${NewerVersionNotice} status=${status} />
          <${SiteSearch} publication=${publication} hasLayers=${Boolean(referenceLayers?.length)} hasSelection=${hasSelection} onSelect=${selectSite} />
          ${!hasSelection && html`<p class="muted">You can also choose a site on the map, or draw it.</p>`}
        </section>
        <section class="stack" aria-label="Answer" aria-live="polite" ref=${assessmentRef} hidden=${!hasSelection}>
          ${
            site && assessment
              ? html`<${SiteAssessment} publication=${publication} site=${site} name=${normalizeSiteName(query.get("name")) ?? site.name} assessment=${assessment} />`
              : hasSelection &&
                html`<${Loading} error=${error} />${error && html`<button onClick=${retry}>Try again</button>`}`
          }
        </section>
        ${!sinceId && html`<${ActionsSection} publication=${publication} />`}
        <${ChangesSection} publication=${publication} sinceId=${sinceId} comparison=${comparison} error=${comparisonError} onSelect=${selectSite} />
        ${
          publication.role &&
          html`
            <section class="stack" aria-label="Many sites">
              <h2>Check many sites</h2>
              <${CheckForm} publication=${publication} jobId=${jobId} result=${result} />
              <${CheckList} publication=${publication} jobId=${jobId} />
              <${ErrorNotice} error=${jobError} />
              ${result && html`<${CheckResult} key=${jobId} publication=${publication} jobId=${jobId} result=${result} features=${checkedSites?.features} />`}
            </section>`
        }
        <${LimitsSection} publication=${publication} />
        <${DownloadsSection} publication=${publication} />
        <${LinksSection} publication=${publication} />
        ${publication.role === "owner" && html`<${AccessSection} publication=${publication} referenceLayers=${referenceLayers ?? []} onChange=${onChange} />`}
      </div>
      <${PublishedMap} publication=${publication} view=${query.get("view")} site=${site} assessment=${assessment}
        features=${checkedSites?.features} checkBounds=${result?.bounds} changes=${comparison?.polygons} referenceLayers=${referenceLayers} onSelect=${selectSite} />
    </main>`;
}

/**
 * Displays the title, the version and the sign-off of `publication`.
 * @param {{publication: Publication}} props
 */
function PublicationHeading({ publication }) {
  const { author, reviewer, amends_number, note } = publication;
  const signOff = [
    author && `Prepared by ${author}.`,
    author && (reviewer ? `Reviewed by ${reviewer}.` : "No reviewer is recorded."),
    amends_number && `It amends version ${amends_number}.`,
    note,
  ];
  return html`
    <div>
      <h1>${publication.title}</h1>
      <p class="muted">Version ${publication.number}, published ${formatDateTime(publication.published_at)}
        ${publication.role && html`. <a href="#/projects/${publication.project_id}">Its project</a>`}</p>
      <p class="muted grow">${signOff.filter(Boolean).join(" ")}</p>
    </div>
    ${publication.has_skill === false && html`<p class="notice warning">In testing, this map did no better than chance at finding landslides. It was published despite that.</p>`}
    ${publication.upgrade_notice && publication.number === publication.latest_number && html`<p class="notice warning">${publication.upgrade_notice} <a href="#/projects/${publication.project_id}/publish">Publish a new version</a></p>`}`;
}
