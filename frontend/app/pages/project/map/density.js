// The map of a study's landslide density.

import { API_ROOT, sendRequest } from "../../../api/client.js";
import { useAsyncValue } from "../../../api/hooks.js";
import { waitForJobResult } from "../../../api/jobs.js";
import { html } from "../../../components/elements.js";
import { createValueHandler } from "../../../components/forms.js";
import { setQuery } from "../../../routing.js";

/** @typedef {{jobId: string, radius: number, legend: LegendEntry[]}} DensityMap */

/**
 * Returns the density map of `studyId` within `radius` metres, and an error message. The map is null until its job has
 * succeeded.
 * @param {string | false | undefined} studyId
 * @param {string | null} radius
 * @returns {[DensityMap | null, string]}
 */
export const useDensityMap = (studyId, radius) =>
  useAsyncValue(studyId && `${studyId} ${radius}`, async (isCurrent) => {
    const { job_id } = await sendRequest("POST", `/studies/${studyId}/density-maps`, {
      radius: Number(radius) || null,
    });
    return { jobId: job_id, ...(await waitForJobResult(job_id, isCurrent)) };
  });

/** @param {{densityMap: DensityMap | null, radius: string | null}} props */
export function DensityControls({ densityMap, radius }) {
  const selectRadius = createValueHandler((text) => setQuery({ radius: Number(text) > 0 && text }));
  return html`
    <label class="field">Radius (m)
      <input key=${radius} type="number" min="1" max="1000000" defaultValue=${radius ?? ""}
        placeholder=${densityMap && Math.round(densityMap.radius)} onChange=${selectRadius} />
    </label>
    ${densityMap && html`<a href="${API_ROOT}/jobs/${densityMap.jobId}/density.tif" download>Download the density</a>`}`;
}
