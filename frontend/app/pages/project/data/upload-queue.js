// The staged files and the running uploads of a project. The project page owns them, so they outlive a change of view.

import { useEffect, useState } from "../../../../vendor/hooks.js";
import { sendRequest } from "../../../api/client.js";
import { useAction, useAsyncValue } from "../../../api/hooks.js";
import { uploadLayerFiles } from "../../../api/resumable-upload.js";

/** @typedef {import("./file-selection.js").SelectedFile} SelectedFile */
/**
 * @typedef {{path: string, name: string, files: File[], role: string, kind?: string, use?: string,
 *   duplicateOf?: string}} Group `use` is empty, `SCENARIO_USE`, or the id of the layer to replace.
 */

export const EXCLUDED_ROLE = "left out";
export const SCENARIO_USE = "scenario";

/**
 * Asks the server to group `selection` into layers by file name, and to propose a role for each. The role is empty if
 * the name suggests none, and the user must then choose, because a wrong role would give a wrong map.
 * @param {SelectedFile[]} selection
 */
async function fetchFileGroups(selection) {
  const filesByPath = new Map(selection.map(({ path, file }) => [path, file]));
  const getFile = (/** @type {string} */ path) => /** @type {File} */ (filesByPath.get(path));
  /** @type {Schemas["FileGroups"]} */
  const response = await sendRequest("POST", "/tools/file-groups", { paths: [...filesByPath.keys()] });
  /** @type {Group[]} */
  const groups = response.groups.map(({ path, sidecars, role, is_excluded, duplicate_of }) => ({
    path,
    name: getFile(path).name,
    files: [path, ...sidecars].map(getFile),
    role: is_excluded ? EXCLUDED_ROLE : (role ?? ""),
    duplicateOf: duplicate_of ? getFile(duplicate_of).name : undefined,
  }));
  return {
    groups: groups.sort((first, second) => first.path.localeCompare(second.path)),
    unusedNames: response.unused.map((path) => getFile(path).name),
  };
}

/**
 * Builds the form fields of the layer that `group` becomes.
 * @param {Group} group
 */
function buildLayerForm({ role, kind, use }) {
  const form = new FormData();
  form.append("role", role);
  if (kind && role === "factor") form.append("kind", kind);
  if (use === SCENARIO_USE) form.append("scenario_only", "true");
  else if (use) form.append("replaces", use);
  return form;
}

/**
 * Returns the upload queue of the project `projectId`. `onUploaded` is called after each layer.
 * @param {string} projectId
 * @param {() => unknown} onUploaded
 */
export function useUploadQueue(projectId, onUploaded) {
  const [selection, setSelection] = useState(/** @type {SelectedFile[]} */ ([]));
  const [corrections, setCorrections] = useState(/** @type {Record<string, Partial<Group>>} */ ({}));
  const [progressByPath, setProgressByPath] = useState(/** @type {Record<string, number>} */ ({}));
  const { runAction, isBusy, error } = useAction(selection);
  /** @type {[Awaited<ReturnType<typeof fetchFileGroups>> | null, string]} */
  const [proposal, groupingError] = useAsyncValue(selection.length > 0 && selection, () => fetchFileGroups(selection));
  const { groups: proposedGroups = [], unusedNames = [] } = proposal ?? {};
  const groups = proposedGroups
    .map((group) => ({ ...group, ...corrections[group.path] }))
    .filter(({ path }) => progressByPath[path] !== Infinity);
  const includedGroups = groups.filter((group) => group.role !== EXCLUDED_ROLE);
  useEffect(() => {
    const controller = new AbortController();
    if (isBusy) addEventListener("beforeunload", (event) => event.preventDefault(), controller);
    return () => controller.abort();
  }, [isBusy]);

  /** @type {(path: string, changes: Partial<Group>) => void} */
  const correctGroup = (path, changes) =>
    setCorrections((previous) => ({ ...previous, [path]: { ...previous[path], ...changes } }));
  /**
   * Stages `newFiles`, and applies `changes` to the groups that they form.
   * @param {SelectedFile[]} newFiles
   * @param {Partial<Group>} changes
   */
  function addFiles(newFiles, changes = {}) {
    for (const { path } of newFiles) correctGroup(path, changes);
    setSelection((previous) => [
      ...previous.filter((existing) => !newFiles.some(({ path }) => path === existing.path)),
      ...newFiles,
    ]);
  }
  function clearSelection() {
    setSelection([]);
    setCorrections({});
    setProgressByPath({});
  }
  async function uploadGroups() {
    const replacedIds = includedGroups.flatMap(({ use }) => (use && use !== SCENARIO_USE ? use : []));
    if (new Set(replacedIds).size < replacedIds.length)
      throw new Error("Several files replace the same layer. Choose one, or put them in one zip file.");
    for (const group of includedGroups) {
      const reportProgress = (/** @type {number} */ progress) =>
        setProgressByPath((previous) => ({ ...previous, [group.path]: progress }));
      reportProgress(0);
      await uploadLayerFiles(projectId, group.files, group.path, buildLayerForm(group), reportProgress);
      reportProgress(Infinity);
      onUploaded();
    }
    clearSelection();
  }
  return {
    groups,
    includedGroups,
    unusedNames,
    progressByPath,
    isBusy,
    error: groupingError || error,
    addFiles,
    correctGroup,
    clearSelection,
    startUpload: () => runAction(uploadGroups),
  };
}
