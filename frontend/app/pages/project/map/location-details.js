// A run's values at one location, and each factor's contribution to them.

import { useEffect, useRef } from "../../../../vendor/hooks.js";
import { useResource } from "../../../api/hooks.js";
import { useJobResult } from "../../../api/jobs.js";
import { Facts, html, Loading, Swatch } from "../../../components/elements.js";
import { PlainTable } from "../../../components/tables.js";
import { formatDecimal, formatNumber, formatPercent, formatRunName } from "../../../formatting.js";
import { setQuery } from "../../../routing.js";
import { getClassesVersion } from "./layers.js";

/** @typedef {{factor: string, value: number | null, interval: string | null, contribution: number}} Contribution */

/** @param {{workspace: Workspace, run: Run, otherRun?: Run, lat: number, lon: number}} props */
export function LocationDetails({ workspace, run, otherRun, lat, lon }) {
  const sectionRef = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => void sectionRef.current?.scrollIntoView({ block: "nearest" }), [lat, lon]);
  const usePoint = (/** @type {Run | undefined} */ pointRun) =>
    useResource(
      pointRun && `/runs/${pointRun.id}/point?lon=${lon}&lat=${lat}&trust=true`,
      pointRun && getClassesVersion(pointRun) + pointRun.maps,
    );
  const [[point, error], [otherPoint]] = [usePoint(run), usePoint(otherRun)];
  const [explanation, explanationError] = useJobResult(point?.class && `/runs/${run.id}/explanations`, { lon, lat });

  return html`
    <section ref=${sectionRef} class="stack" aria-label="This place" aria-live="polite">
      <div class="row">
        <h2 class="grow">This place <span class="muted">${formatDecimal(lat, 5)}, ${formatDecimal(lon, 5)}</span></h2>
        <button class="quiet" onClick=${() => setQuery({ at: null })}>Close</button>
      </div>
      ${point ? html`<${PointValues} run=${run} point=${point} />` : html`<${Loading} error=${error} />`}
      ${
        otherRun &&
        otherPoint &&
        html`<h3>By ${formatRunName(otherRun, [run, otherRun], workspace)}</h3><${PointValues} run=${otherRun} point=${otherPoint} />`
      }
      ${point?.governed_by?.length > 0 && html`<h3>Why, in the map of ${point.governed_by[0]}</h3>`}
      ${point?.class && !point.governed_by && otherRun && html`<h3>Why, by ${formatRunName(run, [run, otherRun], workspace)}</h3>`}
      ${point?.class && (explanation ? html`<${ContributionTable} ...${explanation} run=${run} />` : html`<${Loading} error=${explanationError}>Working out why<//>`)}
    </section>`;
}

/** @param {{run: Run, point: Schemas["PointView"]}} props */
function PointValues({ run, point }) {
  if (!point.class) return html`<p class="notice">Not mapped here. That does not mean that the ground is safe.</p>`;
  const colour = run.class_areas.find((mapClass) => mapClass.name === point.class)?.colour;
  return html`
    <${Facts} facts=${[
      ["Class", html`<strong><${Swatch} colour=${colour} />${point.class}</strong>`],
      ["Governed by", point.governed_by?.join(", ")],
      ["Slope unit", point.slope_units],
      ["Index", formatDecimal(point.susceptibility)],
      ["Uncertainty", typeof point.uncertainty === "number" && `± ${formatDecimal(point.uncertainty)}`],
      ["Doubt about the class", typeof point.class_change === "number" && formatPercent(point.class_change)],
    ]} />
    ${point.applicability === 0 && html`<p class="notice warning">This ground is unlike any that the map learned from, so do not rely on its class.</p>`}
    ${point.unsurveyed === 1 && html`<p class="notice warning">This ground appears not to have been searched for landslides, so its class is untested.</p>`}`;
}

/** @param {{run: Run, contributions: Contribution[], baseline: number, output: string}} props */
function ContributionTable({ run, contributions, baseline, output }) {
  const maxContribution = Math.abs(contributions[0].contribution) || 1;
  const continuousFactors = run.frequency_ratios
    .filter((table) => table.kind === "continuous")
    .map((table) => table.factor);
  const rows = contributions.map(({ factor, value, interval, contribution }) => [
    factor,
    value !== null && (continuousFactors.includes(factor) || interval === null) ? formatNumber(value) : interval,
    html`
      <span class="effect ${contribution > 0 ? "raises" : "lowers"}" style=${{ "--share": Math.abs(contribution) / maxContribution }}>
        ${contribution > 0 ? "+" : ""}${formatDecimal(contribution)}
      </span>`,
  ]);
  return html`
    <${PlainTable} label="Why" columns=${["Factor", "Here", "Effect"]} rows=${rows} />
    <p class="muted">An effect above 0 raises the susceptibility. The effects add to a baseline of ${formatDecimal(baseline)}
      ${output === "log_odds" ? ", in log-odds" : ""}.</p>`;
}
