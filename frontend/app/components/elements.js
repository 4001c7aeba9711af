// The `html` template tag, and the basic components that every page uses.

import { useEffect, useState } from "../../vendor/hooks.js";
import htm from "../../vendor/htm.js";
import { h } from "../../vendor/preact.js";

/** The template tag. Interpolated values are rendered as text, never as markup. */
export const html = htm.bind(h);

/**
 * Displays `error` as an alert, or nothing if it is empty.
 * @param {{error: string}} props
 */
export function ErrorNotice({ error }) {
  return error && html`<p class="notice error" role="alert">${error}</p>`;
}

/** @param {{colour: string}} props */
export function Swatch({ colour }) {
  return html`<span class="swatch" style=${{ background: colour }}></span>`;
}

/**
 * Displays a loading indicator, or `error` if loading failed.
 * @param {{error?: string, children?: unknown}} props
 */
export function Loading({ error, children }) {
  if (error) return html`<${ErrorNotice} error=${error} />`;
  return html`<p class="loading row muted" role="status">${children ?? "Loading"}</p>`;
}

/** @param {{title: string, children: unknown}} props */
export function Empty({ title, children }) {
  return html`<div class="empty stack"><h2>${title}</h2>${children}</div>`;
}

/** @param {{notes: string[]}} props */
export function Warnings({ notes }) {
  return notes.map((note) => html`<p class="notice warning">${note}</p>`);
}

/**
 * Displays name-value pairs as a description list, omitting those that have no value.
 * @param {{facts: [name: string, value: unknown][]}} props
 */
export function Facts({ facts }) {
  const presentFacts = facts.filter(([, value]) => value || value === 0);
  return html`<dl class="facts">${presentFacts.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

/**
 * Returns a component that imports its module when it is first rendered, so that the first map view does not wait for
 * that module.
 * @param {() => Promise<any>} importModule
 * @param {string} exportName
 */
export function createLazyComponent(importModule, exportName) {
  /** @type {unknown} */
  let Component;
  return (/** @type {object} */ props) => {
    const [error, setError] = useState(/** @type {string | null} */ (null));
    useEffect(() => {
      if (Component) return;
      importModule().then(
        (module) => {
          Component = module[exportName];
          setError("");
        },
        () => setError("This part of the page did not load. Check that Headscarp is running, and reload."),
      );
    }, []);
    return Component ? html`<${Component} ...${props} />` : html`<${Loading} error=${error} />`;
  };
}
