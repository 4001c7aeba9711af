// The entry point, which renders the page that the route selects.

import { useEffect, useState } from "../vendor/hooks.js";
import { render } from "../vendor/preact.js";
import { checkSignedIn, sendRequest } from "./api/client.js";
import { useAsyncValue } from "./api/hooks.js";
import { createLazyComponent, html } from "./components/elements.js";
import { ProjectPage } from "./pages/project/page.js";
import { getCurrentRoute } from "./routing.js";

const ProjectList = createLazyComponent(() => import("./pages/project-list.js"), "ProjectList");
const PublicationPage = createLazyComponent(() => import("./pages/publication/page.js"), "PublicationPage");
const CurrentVersionPage = createLazyComponent(() => import("./pages/publication/page.js"), "CurrentVersionPage");
const AccountPage = createLazyComponent(() => import("./pages/account/page.js"), "AccountPage");
const SignIn = createLazyComponent(() => import("./pages/sign-in.js"), "SignIn");

function App() {
  const [route, setRoute] = useState(getCurrentRoute);
  const [isSignedOut, setSignedOut] = useState(false);
  useEffect(() => {
    addEventListener("hashchange", () => {
      setRoute(getCurrentRoute());
      // The next page may be public. If it is not, its first request triggers "signed-out" again.
      setSignedOut(false);
    });
    addEventListener("signed-out", () => setSignedOut(true));
  }, []);

  const [section, id, ...viewParts] = route.parts;
  const token = section === "sign-in" ? id : undefined;
  const isSigningIn = isSignedOut || Boolean(token);
  // A publication is the only page that can be open without a login.
  const isPublication = section === "publications" || section === "current";
  const [isSignedInOnPublication] = useAsyncValue(isPublication && !isSigningIn, checkSignedIn);

  function handleSignedIn() {
    // The token must not stay in the browser's history.
    if (token) history.replaceState(null, "", "#/");
    setRoute(getCurrentRoute());
    setSignedOut(false);
  }
  const signOut = () =>
    sendRequest("POST", "/sign-out").then(() => (isPublication ? location.reload() : setSignedOut(true)));

  function renderPage() {
    if (isSigningIn)
      return html`<${SignIn} token=${token} isForPublication=${isPublication} onSignedIn=${handleSignedIn} />`;
    if (section === "account") return html`<${AccountPage} section=${id ?? ""} />`;
    if (section === "current" && id)
      return html`<${CurrentVersionPage} key=${id} projectId=${id} query=${route.query} />`;
    if (isPublication && id) return html`<${PublicationPage} key=${id} publicationId=${id} query=${route.query} />`;
    if (section === "projects" && id)
      return html`<${ProjectPage} key=${id} projectId=${id} parts=${viewParts} query=${route.query} />`;
    return html`<${ProjectList} />`;
  }
  return html`
    <header class="bar row">
      <a class="brand row" href="#/"><img src="/static/icon.svg" width="24" height="24" alt="" />Headscarp</a>
      <span class="grow"></span>
      ${
        !isSigningIn &&
        (!isPublication || isSignedInOnPublication) &&
        html`<a href="#/">Projects</a><a href="#/account">Account</a><button class="quiet" onClick=${signOut}>Sign out</button>`
      }
    </header>
    ${renderPage()}`;
}

render(html`<${App} />`, document.body);
