// Uploads by the tus protocol, which continue after a dropped connection and after the page is opened again.

import { API_ROOT, sendRequest } from "./client.js";

// A proxy may limit the size of a request.
const CHUNK_BYTES = 8 * 2 ** 20;
// The count of attempts starts again whenever bytes get through.
const RETRY_DELAYS_MS = [0, 1000, 3000, 5000, ...Array(30).fill(10_000)];
const INTERRUPTED_MESSAGE = "The connection was lost. Upload the same files again to continue where they stopped.";

/** @typedef {import("../../vendor/tus.js").DetailedError} DetailedError */

/**
 * Uploads `files` to the project `projectId`, and then posts them as a layer with the other fields of `form`.
 * @param {string} projectId
 * @param {File[]} files
 * @param {string} path The path of the layer's main file, which tells apart files of one name in different folders.
 * @param {FormData} form
 * @param {(fraction: number) => void} onProgress
 */
export async function uploadLayerFiles(projectId, files, path, form, onProgress) {
  const tus = await import("../../vendor/tus.js");
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0) || 1;
  const uploads = [];
  let completedBytes = 0;
  for (const file of files) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const upload = new tus.Upload(file, {
      endpoint: new URL(`${API_ROOT}/projects/${projectId}/uploads`, location.href).href,
      headers: { "X-Requested-With": "Headscarp" },
      metadata: { filename: file.name },
      fingerprint: async () => JSON.stringify([projectId, path, file.name, file.size, file.lastModified]),
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRY_DELAYS_MS,
      onShouldRetry: isTransientError,
      onProgress: (sentBytes) => onProgress((completedBytes + sentBytes) / totalBytes),
      onSuccess: resolve,
      onError: (error) => reject(describeError(/** @type {DetailedError} */ (error))),
    });
    const previousUpload = (await upload.findPreviousUploads()).at(-1);
    if (previousUpload) upload.resumeFromPreviousUpload(previousUpload);
    upload.start();
    await promise;
    form.append("uploads", String(upload.url));
    uploads.push(upload);
    completedBytes += file.size;
  }
  const response = await sendRequest("POST", `/projects/${projectId}/layers`, form);
  // The browser remembers the uploads until now, so that a failure of that request does not send the files again.
  for (const upload of uploads)
    for (const { urlStorageKey } of await upload.findPreviousUploads())
      await tus.defaultOptions.urlStorage.removeUpload(urlStorageKey);
  return response;
}

/**
 * Returns true for a lost connection, an offset that has moved, and a server that is briefly unavailable.
 * @param {DetailedError} error
 */
const isTransientError = (error) => [0, 409, 502, 503, 504].includes(error.originalResponse?.getStatus() ?? 0);

/** @param {DetailedError} error */
function describeError(error) {
  const response = error.originalResponse;
  if (!response?.getHeader("Content-Type")?.includes("json") || !response.getBody())
    return new Error(INTERRUPTED_MESSAGE);
  const problem = JSON.parse(response.getBody());
  if (problem.code === "not_signed_in") dispatchEvent(new Event("signed-out"));
  return new Error(problem.detail);
}
