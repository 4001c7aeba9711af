// Hooks that keep the state of asynchronous requests.

import { useEffect, useLayoutEffect, useState } from "../../vendor/hooks.js";
import { getJson } from "./client.js";

/**
 * Calls `load` whenever `key` or `version` changes, and returns its value and error message. The value is null while
 * `key` is falsy or loading, and never belongs to an earlier key. A change of `version` alone keeps the previous value
 * until the new one arrives.
 * @param {unknown} key
 * @param {(isCurrent: () => boolean) => Promise<unknown>} load
 * @param {unknown} version
 * @returns {[any, string]}
 */
export function useAsyncValue(key, load, version = 0) {
  const [state, setState] = useState({ key, value: /** @type {unknown} */ (null), error: "" });
  useEffect(() => {
    if (!key) return;
    let isCurrent = true;
    load(() => isCurrent).then(
      (value) => isCurrent && setState({ key, value, error: "" }),
      (error) => isCurrent && setState({ key, value: null, error: error.message }),
    );
    return () => {
      isCurrent = false;
    };
  }, [key, version]);
  return state.key === key ? [state.value, state.error] : [null, ""];
}

/**
 * Returns the JSON at `path` and an error message. It is fetched again when `version` changes.
 * @param {string | null | undefined} path
 * @param {unknown} [version]
 */
export const useResource = (path, version) => useAsyncValue(path, () => getJson(String(path)), version);

/**
 * Returns `runAction`, which runs an asynchronous action, with the state `isBusy` of that action, its `failure`, and
 * the message `error`. A failure is cleared when `inputKey` changes, because its cause may be gone.
 * @param {unknown} [inputKey]
 */
export function useAction(inputKey) {
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState(/** @type {Failure | null} */ (null));
  useLayoutEffect(() => setFailure(null), [inputKey]);
  /** @param {() => Promise<unknown>} action */
  async function runAction(action) {
    setBusy(true);
    setFailure(null);
    try {
      await action();
    } catch (error) {
      setFailure(/** @type {Failure} */ (error));
    }
    setBusy(false);
  }
  return { isBusy, failure, error: failure?.message ?? "", runAction };
}
