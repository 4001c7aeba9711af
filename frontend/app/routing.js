// Routing. The whole route is in the URL fragment, so the server does not need to know any route.

import { useEffect, useState } from "../vendor/hooks.js";

/** @typedef {Record<string, string | null | undefined | false>} Changes A parameter with a falsy value is removed. */

/** Parses the URL fragment into its path, path segments and query. */
export function getCurrentRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  // Path segments are inserted into request paths, so a crafted link must not be able to redirect a request.
  const parts = /^[\w/-]*$/.test(path) ? path.split("/") : [""];
  return { path, parts, query: new URLSearchParams(query) };
}

/**
 * Builds the URL fragment for `path`, with `changes` applied to `query`.
 * @param {string} path
 * @param {Changes} changes
 */
function buildUrl(path, changes = {}, query = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) value ? query.set(name, value) : query.delete(name);
  const text = String(query).replaceAll("%2C", ",");
  return `#/${path}${text && "?"}${text}`;
}

/**
 * Builds the current URL fragment, with `changes` applied to its query.
 * @param {Changes} changes
 */
export const buildCurrentUrl = (changes, path = getCurrentRoute().path) =>
  buildUrl(path, changes, getCurrentRoute().query);

/**
 * Navigates to the current route, with `changes` applied to its query.
 * @param {Changes} changes
 */
export const setQuery = (changes) => location.assign(buildCurrentUrl(changes));

/**
 * Builds the URL fragment of `view` in `project`.
 * @param {{id: string}} project
 * @param {string} view
 * @param {Changes} [changes]
 */
export const buildViewUrl = (project, view, changes) => buildUrl(`projects/${project.id}/${view}`, changes);

/**
 * Applies `changes` to the URL's query, without navigating or adding a history entry.
 * @param {Changes} changes
 */
export const replaceQuery = (changes) => history.replaceState(null, "", buildCurrentUrl(changes));

/**
 * Returns the attributes of a range input from 0 to `max`, whose value is stored in the query parameter `name`.
 * @param {string} name
 * @param {number} defaultValue
 * @param {number} max
 */
export function useQuerySlider(name, defaultValue, max) {
  function readValue() {
    const storedValue = Number.parseFloat(getCurrentRoute().query.get(name) ?? "");
    return storedValue >= 0 && storedValue <= max ? storedValue : defaultValue;
  }
  const [value, setValue] = useState(readValue);
  useEffect(() => {
    const updateValue = () => setValue(readValue());
    addEventListener("hashchange", updateValue);
    return () => removeEventListener("hashchange", updateValue);
  }, []);
  /** @typedef {{currentTarget: HTMLInputElement}} SliderEvent */
  return {
    type: "range",
    max,
    value,
    onInput: (/** @type {SliderEvent} */ event) => setValue(event.currentTarget.valueAsNumber),
    // Browsers limit the rate of history updates, so the value is stored only when the drag ends.
    onChange: (/** @type {SliderEvent} */ event) => replaceQuery({ [name]: event.currentTarget.value }),
  };
}
