// Listing the files that the user dropped or selected, including those inside directories.

/** @typedef {{path: string, file: File}} SelectedFile A file, with its path relative to the selection. */

/** Returns false for hidden files, and for the resource forks that macOS adds to archives. */
const isVisibleFile = (/** @type {SelectedFile} */ { path }) => !/(^|\/)(\.|__MACOSX\/)/.test(path);

/** @param {Iterable<File>} files */
export const listSelectedFiles = (files) =>
  [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })).filter(isVisibleFile);

/** @param {DataTransfer} transfer */
export async function listDroppedFiles(transfer) {
  // The browser clears `transfer` when the event handler returns, so every item is retrieved before any is read.
  const items = [...transfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const files = await Promise.all(
    items.map((item) => (item instanceof File ? listSelectedFiles([item]) : item ? listEntryFiles(item) : [])),
  );
  return files.flat().filter(isVisibleFile);
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<SelectedFile[]>}
 */
async function listEntryFiles(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  // `readEntries` returns a directory in batches, and an empty batch marks the end.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.flat();
    files.push(...(await Promise.all(batch.map(listEntryFiles))));
  }
}
