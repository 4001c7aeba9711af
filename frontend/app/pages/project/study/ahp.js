// The editor of pairwise judgements for the analytic hierarchy process. The server computes the weights.

import { sendRequest } from "../../../api/client.js";
import { useAsyncValue } from "../../../api/hooks.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { createValueHandler, renderOptions } from "../../../components/forms.js";
import { formatDecimal, formatPercent } from "../../../formatting.js";

/** @typedef {Record<string, number>} Judgements Keyed by two factor ids, which a rename does not change. */
/** @typedef {import("./factors.js").FactorList} FactorList */

const SAATY_SCALE = [9, 8, 7, 6, 5, 4, 3, 2, 1, 1 / 2, 1 / 3, 1 / 4, 1 / 5, 1 / 6, 1 / 7, 1 / 8, 1 / 9];

const formatJudgement = (/** @type {number} */ ratio) =>
  ratio >= 1 ? `${Math.round(ratio)}` : `1/${Math.round(1 / ratio)}`;

/**
 * Builds the pairwise matrix for `factors`. A pair without a judgement is rated 1.
 * @param {FactorList} factors
 * @param {Judgements} judgements
 */
export const buildJudgementMatrix = (factors, judgements) =>
  factors.map((row) => factors.map((column) => judgements[`${row.id}\n${column.id}`] ?? 1));

/** @param {{factors: FactorList, judgements: Judgements, onChange: (judgements: Judgements) => void}} props */
export function AhpEditor({ factors, judgements, onChange }) {
  const names = factors.map(({ name }) => name);
  const matrix = buildJudgementMatrix(factors, judgements);
  const unjudgedNames = names.filter((_, row) => matrix[row].every((ratio) => ratio === 1));
  /** @type {[Schemas["AhpWeights"] | null, string]} */
  const [result, error] = useAsyncValue(
    names.length > 0 && JSON.stringify(names),
    () => sendRequest("POST", "/tools/ahp-weights", { factors: names, matrix }),
    JSON.stringify(matrix),
  );
  const worstPair = result?.least_consistent_pair;
  const agreementMessage =
    unjudgedNames.length === names.length
      ? "Every judgement is still 1, so all the factors have the same weight."
      : `The judgements agree well enough.${unjudgedNames.length ? ` These are rated equal to every other factor: ${unjudgedNames.join(", ")}.` : ""}`;

  /** @type {(row: number, column: number) => unknown} */
  function renderCell(row, column) {
    if (column <= row) return html`<span class="muted">${formatJudgement(matrix[row][column])}</span>`;
    const [rowName, columnName] = [names[row], names[column]];
    const setJudgement = (/** @type {string} */ text) => {
      const ratio = SAATY_SCALE.find((step) => formatJudgement(step) === text) ?? 1;
      const [rowId, columnId] = [factors[row].id, factors[column].id];
      onChange({ ...judgements, [`${rowId}\n${columnId}`]: ratio, [`${columnId}\n${rowId}`]: 1 / ratio });
    };
    return html`
      <select aria-label="${rowName} against ${columnName}" class=${worstPair?.[0] === rowName && worstPair[1] === columnName ? "inconsistent" : ""}
        value=${formatJudgement(matrix[row][column])} onChange=${createValueHandler(setJudgement)}>
        ${renderOptions(SAATY_SCALE.map((ratio) => [formatJudgement(ratio), formatJudgement(ratio)]))}
      </select>`;
  }
  return html`
    <section id="ahp" class="card stack" aria-label="AHP judgements">
      <h2>AHP judgements</h2>
      <p class="muted">How many times more does each row's factor matter than each column's? 1 is equal, 3 moderate, 5 strong and 9 extreme.</p>
      <div class="scrolls">
        <table class="judgements">
          <thead><tr><th scope="col">Factor</th>${names.map((name) => html`<th scope="col">${name}</th>`)}<th scope="col">Weight</th></tr></thead>
          <tbody>
            ${names.map(
              (name, row) => html`
                <tr key=${name}>
                  <th scope="row">${name}</th>
                  ${names.map((_, column) => html`<td>${renderCell(row, column)}</td>`)}
                  <td><strong>${result && formatPercent(result.weights[row])}</strong></td>
                </tr>`,
            )}
          </tbody>
        </table>
      </div>
      <${ErrorNotice} error=${error} />
      ${
        result &&
        html`
        <p class="notice ${worstPair && "warning"}" role="status">
          <strong>Consistency ratio ${formatDecimal(result.consistency_ratio)}.</strong> ${" "}
          ${worstPair ? `It must be ${result.max_consistency_ratio} or less. “${worstPair[0]}” against “${worstPair[1]}” fits the others least.` : agreementMessage}
        </p>`
      }
    </section>`;
}
