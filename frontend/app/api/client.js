// The HTTP client for the REST API.

import { formatHeading } from "../formatting.js";

export const API_ROOT = "/api/v1";

const UNREACHABLE_MESSAGE = "The server is not answering. Check that Headscarp is running.";

/**
 * Returns the message of `problem`. Its invalid fields are named in words, and not by their paths in the request.
 * @param {Problem} problem
 */
function formatProblem({ detail, errors }) {
  const messages = errors?.map(({ field, message }) => {
    const name = field.split(".").findLast((part) => !/^\d*$/.test(part));
    return name ? `${formatHeading(name)}: ${message}` : message;
  });
  return messages?.join(" ") || detail;
}

/**
 * Sends a request and resolves to the response body, or rejects with an error that has the problem document's `detail`,
 * `status`, `code` and `errors`. `body` is sent as JSON unless it is a FormData. `onProgress` receives the uploaded
 * fraction, which `fetch` cannot report.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {(fraction: number) => void} [onProgress]
 * @param {"json" | "blob"} [responseType]
 * @returns {Promise<any>}
 */
export function sendRequest(method, path, body, onProgress, responseType = "json") {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, API_ROOT + path);
    xhr.responseType = responseType;
    xhr.setRequestHeader("X-Requested-With", "Headscarp");
    if (onProgress) xhr.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    xhr.onerror = () => reject(new Error(UNREACHABLE_MESSAGE));
    xhr.onload = async () => {
      if (xhr.status < 300) return resolve(xhr.response);
      const problem =
        responseType === "json" ? xhr.response : await new Response(xhr.response).json().catch(() => null);
      if (problem?.code === "not_signed_in") dispatchEvent(new Event("signed-out"));
      const details = { status: xhr.status, code: problem?.code, errors: problem?.errors };
      reject(Object.assign(new Error(problem ? formatProblem(problem) : UNREACHABLE_MESSAGE), details));
    };
    if (!body || body instanceof FormData) return xhr.send(body);
    xhr.setRequestHeader("Content-Type", "application/json");
    xhr.send(JSON.stringify(body));
  });
}

/**
 * Sends a GET request to `path` and resolves to the parsed JSON.
 * @param {string} path
 */
export const getJson = (path) => sendRequest("GET", path);

/** Resolves to true if the user is signed in. Unlike `sendRequest`, it never leads to the sign-in page. */
export const checkSignedIn = () => fetch(`${API_ROOT}/me`).then((response) => response.ok);

/**
 * Posts `body` to `path` and resolves to the response as a Blob.
 * @param {string} path
 * @param {object} body
 */
export const postForFile = (path, body) => sendRequest("POST", path, body, undefined, "blob");

/**
 * Makes the browser download `url` as `fileName`.
 * @param {string} url
 * @param {string} fileName
 */
export function downloadUrl(url, fileName) {
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
}

/**
 * Makes the browser download `blob` as `fileName`.
 * @param {Blob} blob
 * @param {string} fileName
 */
export function downloadBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  downloadUrl(url, fileName);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
