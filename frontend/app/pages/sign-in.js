// The sign-in page, which accepts a password, an API key or a sign-in link, and leads to any OpenID Connect provider.

import { useEffect, useState } from "../../vendor/hooks.js";
import { API_ROOT, getJson, sendRequest } from "../api/client.js";
import { useAction, useResource } from "../api/hooks.js";
import { ErrorNotice, html } from "../components/elements.js";
import { createSubmitHandler, Input } from "../components/forms.js";

/** @type {Record<string, string>} */
const PROVIDER_ERRORS = {
  oidc_unknown_user: "You have no account here yet. Ask an administrator to add you under your email address.",
  oidc_unverified: "Your organisation did not confirm your email address. Ask an administrator.",
  oidc_expired: "The sign-in took too long, or began in another browser. Try again.",
  oidc_unavailable: "Your organisation’s sign-in service is not answering. Try again later.",
  user_disabled: "Your account is disabled. Ask an administrator.",
};

/** Returns the reason why a sign-in at the provider failed, if one did, and removes it from the page's URL. */
function takeProviderError() {
  const code = new URLSearchParams(location.search).get("sign_in_error");
  if (!code) return "";
  history.replaceState(null, "", `/${location.hash}`);
  return Object.hasOwn(PROVIDER_ERRORS, code) ? PROVIDER_ERRORS[code] : "Your organisation did not sign you in.";
}

/** @param {{token?: string, isForPublication: boolean, onSignedIn: () => void}} props */
export function SignIn({ token, isForPublication, onSignedIn }) {
  const { runAction, isBusy, error } = useAction();
  const [key, setKey] = useState("");
  const [provider] = useResource("/oidc/provider");
  const [providerError] = useState(takeProviderError);
  const returnTo = token ? "/" : location.hash.slice(1, 501);

  async function redeemLink() {
    // A link is valid once, but a user who opens it again may still be signed in.
    const signInError = await sendRequest("POST", "/sign-in", { token }).then(
      () => null,
      (failure) => failure,
    );
    /** @type {AccountHolder} */
    const user = await getJson("/me").catch((failure) => Promise.reject(signInError ?? failure));
    onSignedIn();
    // The first user can always print another link on the server. Other users need a password to sign in again.
    if (!signInError && !user.has_password && user.name !== "administrator") location.hash = "#/account";
  }
  useEffect(() => {
    if (token) runAction(redeemLink);
  }, [token]);

  const signIn = createSubmitHandler((fields) => {
    const body = key ? { token: key } : { name: fields.get("name"), password: fields.get("password") };
    runAction(() => sendRequest("POST", "/sign-in", body).then(onSignedIn));
  });

  return html`
    <main class="page sign-in">
      <form class="card stack" onSubmit=${signIn}>
        <h1>Sign in</h1>
        ${
          provider?.label &&
          html`<a class="button primary" href="${API_ROOT}/oidc/sign-in?return_to=${encodeURIComponent(returnTo)}">Sign in with ${provider.label}</a>
            <${ErrorNotice} error=${providerError} />
            <p class="or muted">or</p>`
        }
        ${
          isForPublication &&
          html`<p class="notice">This map is not public. If its link worked before without signing in, its owner has since
            made it private: ask whoever sent you the link for the current public version. Members of its project can sign in.</p>`
        }
        <${Input} label="Name" name="name" autocomplete="username" autocapitalize="none" maxlength="200" required=${!key} />
        <${Input} label="Password" name="password" type="password" autocomplete="current-password" required=${!key} />
        <p class="or muted">or</p>
        <${Input} label="Key" class="masked" autocomplete="off" autocapitalize="none" spellcheck=${false} onChange=${setKey} />
        <${ErrorNotice} error=${error} />
        <button class="primary" disabled=${isBusy}>Sign in</button>
        <p class="muted">With no password, ask an administrator for a sign-in link. On the server, ${" "}
          <code>headscarp link</code> prints one.</p>
      </form>
    </main>`;
}
