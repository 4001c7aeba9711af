// The uploader, which stages files as layers with proposed roles, and uploads them.

import { useEffect, useState } from "../../../../vendor/hooks.js";
import { useAction } from "../../../api/hooks.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { createSubmitHandler, createValueHandler, renderOptions } from "../../../components/forms.js";
import { FACTOR_KIND_TITLES, LAYER_ROLE_TITLES } from "../../../formatting.js";
import { FACTOR_ROLES } from "../study-start.js";
import { listDroppedFiles, listSelectedFiles } from "./file-selection.js";
import { EXCLUDED_ROLE, SCENARIO_USE } from "./upload-queue.js";

/** @typedef {import("./upload-queue.js").Group} Group */

/**
 * Returns a change handler for a file input, which stages its files in `uploads` with `changes`.
 * @param {UploadQueue} uploads
 * @param {Partial<Group>} [changes]
 */
export const createFileInputHandler =
  (uploads, changes) =>
  (/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget }) => {
    uploads.addFiles(listSelectedFiles(currentTarget.files ?? []), changes);
    currentTarget.value = "";
  };

/** @param {{uploads: UploadQueue, layers: Layer[]}} props */
export function Uploader({ uploads, layers }) {
  const { groups, includedGroups, unusedNames, progressByPath, isBusy, addFiles, clearSelection } = uploads;
  const [isDraggingOver, setDraggingOver] = useState(false);
  const { runAction, error: dropError } = useAction();
  // The whole window accepts drops, because the browser would navigate to a file that is dropped elsewhere.
  useEffect(() => {
    /** @param {DragEvent} event */
    function handleDrag(event) {
      const transfer = event.dataTransfer;
      if (!transfer?.types.includes("Files")) return;
      event.preventDefault();
      setDraggingOver(event.type === "dragover");
      if (event.type === "drop" && !isBusy) runAction(() => listDroppedFiles(transfer).then(addFiles));
    }
    const controller = new AbortController();
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
      addEventListener(type, handleDrag, controller);
    return () => controller.abort();
  }, [isBusy]);
  const handleFileInput = createFileInputHandler(uploads);

  return html`
    <div class="drop stack ${isDraggingOver && "over"}">
      <strong>Drop a folder or files here</strong>
      <div class="row wrap">
        <label class="button">Choose files<input class="visually-hidden" type="file" multiple disabled=${isBusy} onChange=${handleFileInput} /></label>
        <label class="button">Choose a folder<input class="visually-hidden" type="file" webkitdirectory disabled=${isBusy} onChange=${handleFileInput} /></label>
      </div>
      <span class="muted">GeoTIFFs, shapefiles, GeoPackages, tables and more, loose or zipped</span>
    </div>
    ${unusedNames.length > 0 && html`<p class="notice warning">Not in a format that can be read, or missing its main file: ${unusedNames.join(", ")}</p>`}
    ${
      groups.length > 0 &&
      html`
        <form onSubmit=${createSubmitHandler(uploads.startUpload)}>
          <fieldset class="stack" disabled=${isBusy}>
            <legend>Check what each file is</legend>
            ${groups.map(
              (group) => html`
                <${StagedLayer} key=${group.path} group=${group} layers=${layers} progress=${isBusy ? progressByPath[group.path] : undefined}
                  onChange=${(/** @type {Partial<Group>} */ changes) => uploads.correctGroup(group.path, changes)} />`,
            )}
            <div class="upload-actions row">
              <button class="primary grow" disabled=${!includedGroups.length}>Upload ${includedGroups.length} ${includedGroups.length === 1 ? "layer" : "layers"}</button>
              <button type="button" onClick=${clearSelection}>Clear</button>
            </div>
          </fieldset>
        </form>`
    }
    ${uploads.error && !groups.length && html`<div><button onClick=${clearSelection}>Clear</button></div>`}
    <${ErrorNotice} error=${uploads.error || dropError} />`;
}

/** @param {{group: Group, layers: Layer[], progress?: number, onChange: (changes: Partial<Group>) => void}} props */
function StagedLayer({ group: { name, files, role, kind, use, duplicateOf }, layers, progress, onChange }) {
  const existingLayers = layers.filter((layer) => layer.role === role && !layer.replaces);
  const useOptions = [
    ["", "Add it as a new layer"],
    ...existingLayers.map((layer) => [layer.id, `Replace “${layer.name}”`]),
    ...(["dem", ...FACTOR_ROLES].includes(role) ? [[SCENARIO_USE, "Keep it for scenarios"]] : []),
  ];
  const sidecarCount = files.length - 1;
  return html`
    <div class="staged stack">
      <span class="grow">${name} ${sidecarCount > 0 && html`<span class="muted">and ${sidecarCount} ${sidecarCount > 1 ? "files" : "file"} with it</span>`}</span>
      <div class="row">
        <select aria-label="Role of ${name}" required value=${role} onChange=${createValueHandler((role) => onChange({ role, use: "" }))}>
          ${renderOptions({ "": "What is it?", ...LAYER_ROLE_TITLES, [EXCLUDED_ROLE]: "Leave it out" })}
        </select>
        ${
          role === "factor" &&
          html`
            <select aria-label="Kind of ${name}" value=${kind ?? ""} onChange=${createValueHandler((kind) => onChange({ kind }))}>
              ${renderOptions({ "": "Detect its kind", ...FACTOR_KIND_TITLES })}
            </select>`
        }
      </div>
      ${
        (existingLayers.length > 0 || use) &&
        html`
          <div class="row">
            <select aria-label="Use of ${name}" value=${use ?? ""} onChange=${createValueHandler((use) => onChange({ use }))}>${renderOptions(useOptions)}</select>
          </div>`
      }
      ${role === EXCLUDED_ROLE && duplicateOf && html`<span class="muted">It seems to be the same map as ${duplicateOf}.</span>`}
      ${progress !== undefined && html`<progress value=${progress} aria-label="Upload of ${name}"></progress>`}
    </div>`;
}
