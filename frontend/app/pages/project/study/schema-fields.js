// Form fields that are generated from a JSON Schema. An empty field leaves its setting at the server's default.

import { html } from "../../../components/elements.js";
import { createFieldError } from "../../../components/field-errors.js";
import { Input, parseNumberList, Select } from "../../../components/forms.js";
import { formatHeading } from "../../../formatting.js";

/** @typedef {Record<string, string>} Texts The text of each field, by setting name. */

// These settings have dedicated controls.
const EXCLUDED_SETTINGS = ["name", "factors", "matrix"];

/**
 * Returns the name and schema of each editable setting. A nullable setting takes the schema of its non-null type.
 * @param {SettingsSchema} schema
 * @returns {[string, PropertySchema][]}
 */
export const listSettings = (schema) =>
  Object.entries(schema.properties)
    .filter(([name]) => !EXCLUDED_SETTINGS.includes(name))
    .map(([name, setting]) => [name, { ...setting.anyOf?.[0], ...setting }]);

/** @param {unknown} value */
export const formatSetting = (value) => (Array.isArray(value) ? value.join(", ") : String(value ?? ""));

/** @param {string} choice */
const formatChoice = (choice) => ({ true: "yes", false: "no" })[choice] ?? choice.replaceAll("_", " ");

/** @param {{schema: SettingsSchema, path: string, texts: Texts, onChange: (texts: Texts) => void}} props */
export function SchemaFields({ schema, path, texts, onChange }) {
  return listSettings(schema).map(([name, setting]) => {
    const defaultText =
      texts.recipe === "paper" && name !== "recipe" ? "the recipe's" : formatSetting(setting.default) || "automatic";
    const choices = setting.type === "boolean" ? ["false", "true"] : setting.enum;
    const field = {
      label: setting.title.toLowerCase() === formatChoice(name) ? formatHeading(name) : setting.title,
      hint: setting.description,
      path: `${path}.${name}`,
      value: texts[name] ?? "",
      onChange: (/** @type {string} */ text) => onChange({ ...texts, [name]: text }),
    };
    if (!choices) return html`<${Input} key=${name} ...${field} placeholder=${defaultText} />`;
    const otherOptions = choices
      .filter((choice) => choice !== defaultText)
      .map((choice) => [choice, formatChoice(choice)]);
    return html`<${Select} key=${name} ...${field} options=${[["", formatChoice(defaultText)], ...otherOptions]} />`;
  });
}

/**
 * Parses only the non-empty fields, because one setting can change the defaults of others. Values that are separated by
 * semicolons become a sweep, which only a model can have. `path` is the settings' location in the request.
 * @param {SettingsSchema} schema
 * @param {Texts} texts
 * @param {string} path
 */
export function parseSettings(schema, texts, path) {
  const enteredSettings = listSettings(schema).flatMap(([name, setting]) => {
    const values = (texts[name] ?? "").split(";").filter((text) => text.trim());
    const field = `${path}.${name}`;
    if (values.length > 1 && !path.startsWith("models.")) throw createFieldError(field, "It takes only one value.");
    return values.length ? [{ name, values: values.map((text) => parseSetting(text, setting, field)) }] : [];
  });
  const swept = enteredSettings.filter(({ values }) => values.length > 1).map(({ name, values }) => [name, values]);
  const fixed = enteredSettings
    .filter(({ values }) => values.length === 1)
    .map(({ name, values }) => [name, values[0]]);
  return Object.fromEntries(swept.length ? [...fixed, ["sweep", Object.fromEntries(swept)]] : fixed);
}

/**
 * @param {string} text
 * @param {PropertySchema} setting
 * @param {string} path
 */
function parseSetting(text, setting, path) {
  if (setting.type === "boolean") return text === "true";
  if (setting.enum) return text;
  const numbers = parseNumberList(text, path);
  if (setting.type === "array") return numbers;
  if (numbers.length !== 1) throw createFieldError(path, "It takes one number, with no commas.");
  return numbers[0];
}
