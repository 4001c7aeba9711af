// The draft of a study as the user edits it, and its conversion to a request body.

import { useState } from "../../../../vendor/hooks.js";
import { parseNumberList } from "../../../components/forms.js";
import { parseClassification } from "../classification.js";
import { FACTOR_ROLES } from "../study-start.js";
import { buildJudgementMatrix } from "./ahp.js";
import { formatFactorName } from "./factors.js";
import { buildTypeSettings } from "./landslides.js";
import { formatSetting, parseSettings } from "./schema-fields.js";

/** @typedef {import("./schema-fields.js").Texts} Texts */
/** @typedef {typeof DEFAULT_DRAFT} Draft */
/** @typedef {{factors: import("./factors.js").Factors, landslides: import("./landslides.js").Landslides}} Inputs */
/** @typedef {{draft: Draft, updateDraft: (changes: Partial<Draft>) => void}} DraftEditor */
/** @typedef {{Sampling: SettingsSchema, TerrainSettings: SettingsSchema}} SettingsSchemas */

export const DEFAULT_DRAFT = {
  name: "",
  preset: "",
  models: ["auto"],
  modelTexts: /** @type {Record<string, Texts>} */ ({}),
  intervals: "8",
  validation: "spatial",
  layout: "scattered",
  split_date: "",
  seed: "0",
  /** The excluded layer ids and terrain factor names are stored, so that a layer uploaded later is included. */
  leftOut: /** @type {string[]} */ ([]),
  /** The included scenario layers and optional terrain factors. */
  optedIn: /** @type {string[]} */ ([]),
  typeField: "",
  leftOutTypes: /** @type {string[]} */ ([]),
  isSplit: false,
  non_landslides: "add",
  infer_unsurveyed: true,
  units: "cells",
  slope_unit_hectares: "",
  grid_layer: "",
  breaks: "natural",
  counting: "area",
  classes: { method: "natural", count: "5", edges: "", landslide_shares: "" },
  sampling: /** @type {Texts} */ ({}),
  terrain: /** @type {Texts} */ ({}),
  /** These three are keyed by factor id, so that they survive the renaming of a layer. */
  edges: /** @type {Texts} */ ({}),
  groups: /** @type {Texts} */ ({}),
  judgements: /** @type {Record<string, number>} */ ({}),
  /** The latest screening, with the fingerprint of its inputs. */
  screening: { jobId: "", fingerprint: "" },
};

/**
 * Loads the draft at `storageKey`. Release 0.3.0 keyed its values by factor name, so those keys are converted to ids.
 * @param {string} storageKey
 * @param {Layer[]} layers
 * @returns {Draft}
 */
function loadDraft(storageKey, layers) {
  const storedDraft = JSON.parse(localStorage.getItem(storageKey) ?? "{}");
  const draft = { ...DEFAULT_DRAFT, ...storedDraft };
  if (storedDraft.optedIn) return draft;
  const getId = (/** @type {string} */ name) =>
    layers.find((layer) => FACTOR_ROLES.includes(layer.role) && formatFactorName(layer) === name)?.id ?? name;
  for (const part of ["edges", "groups", "judgements"])
    draft[part] = Object.fromEntries(
      Object.entries(draft[part]).map(([key, value]) => [key.split("\n").map(getId).join("\n"), value]),
    );
  localStorage.setItem(storageKey, JSON.stringify(draft));
  return draft;
}

/**
 * Returns the draft of the project `projectId`. It is stored in localStorage, because an AHP matrix is slow to enter.
 * @param {string} projectId
 * @param {Layer[]} layers
 * @returns {DraftEditor}
 */
export function useDraft(projectId, layers) {
  const storageKey = `study of ${projectId}`;
  const [draft, setDraft] = useState(() => loadDraft(storageKey, layers));
  /** @param {Partial<Draft>} changes */
  function updateDraft(changes) {
    localStorage.setItem(storageKey, JSON.stringify({ ...draft, ...changes }));
    setDraft({ ...draft, ...changes });
  }
  return { draft, updateDraft };
}

/**
 * Returns the draft fields that `preset` sets, so that the user can see and change them.
 * @param {Preset | undefined} preset
 * @returns {Partial<Draft>}
 */
export function buildPresetDraft(preset) {
  const {
    models = DEFAULT_DRAFT.models,
    intervals = DEFAULT_DRAFT.intervals,
    counting = DEFAULT_DRAFT.counting,
    classes,
  } = /** @type {{models?: unknown[], intervals?: number[], counting?: string, classes?: object}} */ (
    preset?.settings ?? {}
  );
  /** @type {{name: string}[]} */
  const entries = models.map((/** @type {any} */ entry) => (typeof entry === "string" ? { name: entry } : entry));
  const formatValues = (/** @type {object}  */ values = {}) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, formatSetting(value)]));
  return {
    preset: preset?.name ?? "",
    models: entries.map(({ name }) => name),
    modelTexts: Object.fromEntries(entries.map(({ name, ...settings }) => [name, formatValues(settings)])),
    intervals: formatSetting(intervals),
    counting,
    classes: { ...DEFAULT_DRAFT.classes, ...formatValues(classes) },
  };
}

/**
 * Builds the request fields that a study and a screening share.
 * @param {Draft} draft
 * @param {Inputs} inputs
 * @param {SettingsSchemas} schemas
 */
export function buildStudyInputs(draft, { factors, landslides }, schemas) {
  if (!factors.included.length) throw new Error("Choose at least one factor.");
  if (!landslides.included.length) throw new Error("Choose at least one inventory of landslides.");
  return {
    factors: factors.layerIds,
    inventories: landslides.included.map(({ id }) => id),
    terrain: { ...parseSettings(schemas.TerrainSettings, draft.terrain, "terrain"), factors: factors.terrain },
    grid_layer: factors.rasters.find((layer) => layer.id === draft.grid_layer)?.id,
    seed: Number(draft.seed),
  };
}

/**
 * Builds the request body of a study from `draft`, and throws if a field is invalid.
 * @param {Draft} draft
 * @param {Inputs} inputs
 * @param {SettingsSchemas} schemas
 * @param {Model[]} models
 */
export function buildStudySettings(draft, inputs, schemas, models) {
  const selectedModels = draft.models.flatMap((name) => models.find((model) => model.name === name) ?? []);
  if (!selectedModels.length) throw new Error("Choose at least one model.");
  const factors = inputs.factors.included;
  /** @type {(texts: Texts, list: typeof factors, parseText: (text: string, name: string) => unknown) => object} */
  const parseFactorTexts = (texts, list, parseText) =>
    Object.fromEntries(list.flatMap(({ id, name }) => (texts[id]?.trim() ? [[name, parseText(texts[id], name)]] : [])));
  const { validation, breaks, counting, non_landslides, infer_unsurveyed, units } = draft;
  return {
    ...buildStudyInputs(draft, inputs, schemas),
    ...buildTypeSettings(draft, inputs.landslides),
    name: draft.name.trim() || null,
    preset: draft.preset || null,
    models: selectedModels.map(({ name, settings_schema }) => ({
      name,
      ...parseSettings(settings_schema, draft.modelTexts[name] ?? {}, `models.${name}`),
    })),
    ahp: draft.models.includes("ahp_icm")
      ? { factors: factors.map(({ name }) => name), matrix: buildJudgementMatrix(factors, draft.judgements) }
      : null,
    intervals: parseNumberList(draft.intervals, "intervals"),
    validation,
    layout: validation === "spatial" ? draft.layout : null,
    split_date: (validation === "date" && draft.split_date) || null,
    non_landslides,
    infer_unsurveyed,
    units,
    slope_unit_hectares:
      units === "slope_units" && draft.slope_unit_hectares ? Number(draft.slope_unit_hectares) : null,
    breaks,
    counting,
    classes: parseClassification(draft.classes, "classes."),
    sampling: parseSettings(schemas.Sampling, draft.sampling, "sampling"),
    edges: parseFactorTexts(
      draft.edges,
      factors.filter((factor) => factor.isContinuous),
      (text, name) => parseNumberList(text, `edges.${name}`),
    ),
    groups: parseFactorTexts(draft.groups, factors, (text) => text.trim()),
  };
}
