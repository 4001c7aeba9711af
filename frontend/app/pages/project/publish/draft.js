// The editor's unpublished changes, which the browser keeps until they are published or discarded.

import { useState } from "../../../../vendor/hooks.js";

/**
 * A draft holds only differences from the defaults. If someone else publishes meanwhile, their wording and overrides
 * become the defaults, and the draft does not undo them.
 * @typedef {{
 *   terms: Partial<Terms>, rules: Partial<Terms["rules"]>, addedOverrides: Override[], removedOverrides: string[],
 * }} Draft
 */
/** @typedef {ReturnType<typeof useDraft>} DraftState */

/** @type {Draft} */
const EMPTY_DRAFT = { terms: {}, rules: {}, addedOverrides: [], removedOverrides: [] };

/** @param {Override} override */
const getOverrideKey = (override) => JSON.stringify(override);

/**
 * Returns the draft of the project `projectId`, and the functions that change it.
 * @param {string} projectId
 */
export function useDraft(projectId) {
  const storageKey = `publication draft ${projectId}`;
  const [draft, setDraft] = useState(
    () => /** @type {Draft} */ (JSON.parse(localStorage.getItem(storageKey) ?? "null") ?? EMPTY_DRAFT),
  );
  /** @param {Partial<Draft>} changes */
  function updateDraft(changes) {
    const newDraft = { ...draft, ...changes };
    setDraft(newDraft);
    localStorage.setItem(storageKey, JSON.stringify(newDraft));
  }
  return {
    draft,
    isEmpty: JSON.stringify(draft) === JSON.stringify(EMPTY_DRAFT),
    updateDraft,
    /** @param {Draft["terms"]} changes */
    updateTerms: (changes) => updateDraft({ terms: { ...draft.terms, ...changes } }),
    /** @param {Draft["rules"]} changes */
    updateRules: (changes) => updateDraft({ rules: { ...draft.rules, ...changes } }),
    /** @param {Override} override */
    addOverride: (override) => updateDraft({ addedOverrides: [...draft.addedOverrides, override] }),
    /** @param {Override} override */
    removeOverride: (override) =>
      updateDraft(
        draft.addedOverrides.includes(override)
          ? { addedOverrides: draft.addedOverrides.filter((other) => other !== override) }
          : { removedOverrides: [...draft.removedOverrides, getOverrideKey(override)] },
      ),
    discardDraft() {
      setDraft(EMPTY_DRAFT);
      localStorage.removeItem(storageKey);
    },
  };
}

/**
 * Returns `defaultTerms` with the changes in `draft`.
 * @param {Terms} defaultTerms
 * @param {Draft} draft
 * @returns {Terms}
 */
export function applyDraft(defaultTerms, draft) {
  const keptOverrides = defaultTerms.overrides.filter(
    (override) => !draft.removedOverrides.includes(getOverrideKey(override)),
  );
  return {
    ...defaultTerms,
    ...draft.terms,
    rules: { ...defaultTerms.rules, ...draft.rules },
    overrides: [...keptOverrides, ...draft.addedOverrides],
  };
}
