// Notices that a publication has been superseded, withdrawn or made private, which also reach an open page.

import { useEffect, useState } from "../../../vendor/hooks.js";
import { getJson } from "../../api/client.js";
import { Empty, html } from "../../components/elements.js";
import { formatDate } from "../../formatting.js";
import { buildCurrentUrl } from "../../routing.js";

const POLL_MILLISECONDS = 15_000;

/**
 * Polls the status of `publicationId` while the page is visible, and whenever `version` changes. `isInaccessible` is
 * true if the publication does not exist for this user. A failed connection keeps the last status.
 * @param {string} publicationId
 * @param {unknown} version
 */
export function useVersionStatus(publicationId, version) {
  const [state, setState] = useState({ status: /** @type {VersionStatus | null} */ (null), isInaccessible: false });
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    function pollStatus() {
      if (document.hidden) return;
      getJson(`/publications/${publicationId}/status`).then(
        (status) => signal.aborted || setState({ status, isInaccessible: false }),
        (error) => signal.aborted || error.status !== 404 || setState({ status: null, isInaccessible: true }),
      );
    }
    pollStatus();
    const timer = setInterval(pollStatus, POLL_MILLISECONDS);
    document.addEventListener("visibilitychange", pollStatus, { signal });
    addEventListener("online", pollStatus, { signal });
    return () => {
      clearInterval(timer);
      controller.abort();
    };
  }, [publicationId, version]);
  return state;
}

/**
 * Links to the current version with the same site selected, or explains that the user may not open it.
 * @param {{status: VersionStatus}} props
 */
function CurrentVersionLink({ status }) {
  if (!status.current_id) return "It is not open to the public, so ask the map's publisher for it.";
  const url = buildCurrentUrl(
    { check: null, feature: null, segment: null, since: null },
    `publications/${status.current_id}`,
  );
  return html`<a href=${url}>Open the current version</a>`;
}

/** @param {{status: VersionStatus | null}} props */
export function NewerVersionNotice({ status }) {
  return (
    status &&
    status.latest_number > status.number &&
    html`<p class="notice warning" role="status">There is a newer map: version ${status.latest_number}. <${CurrentVersionLink} status=${status} /></p>`
  );
}

/** @param {{status: VersionStatus}} props */
export function WithdrawnNotice({ status }) {
  return html`
    <${Empty} title="This map has been withdrawn">
      <p role="alert">Version ${status.number} was withdrawn on ${formatDate(status.withdrawn_at ?? "")}. Do not rely on it.</p>
      <p>${status.latest_number ? html`The current map is version ${status.latest_number}.<br /><${CurrentVersionLink} status=${status} />` : "No other version is published."}</p>
    <//>`;
}

export function InaccessibleNotice() {
  return html`
    <${Empty} title="This map is not open to you">
      <p role="alert">It is private, or the address is wrong. If this link worked before, the map's owner has since made it
        private. Ask whoever sent you the link to add you to its project, or for the current public version.</p>
    <//>`;
}
