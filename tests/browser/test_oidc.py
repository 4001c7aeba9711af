"""Sign-in through an OpenID Connect provider on loopback."""

import html
import re
import uuid

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD
from tests.support.oidc_provider import CLIENT_ID, CLIENT_SECRET, generate_key, run_oidc_provider
from tests.support.projects import assert_problem
from tests.support.services import run_second_api


@pytest.fixture(scope="module")
def provider(resources, tmp_path_factory):
    """Yield a provider, whose `api_address` is that of an API that uses it."""
    with run_oidc_provider() as provider:
        environment = {
            "HEADSCARP_OIDC_ISSUER": provider.issuer,
            "HEADSCARP_OIDC_CLIENT_ID": CLIENT_ID,
            "HEADSCARP_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "HEADSCARP_OIDC_LABEL": "County account",
            "HEADSCARP_OIDC_DOMAINS": "county.example",
        }
        with run_second_api(resources, tmp_path_factory.mktemp("oidc"), **environment) as provider.api_address:
            yield provider


def make_claims(domain="county.example"):
    subject = uuid.uuid4().hex[:8]
    return {"sub": subject, "email": f"{subject}@{domain}", "email_verified": True}


def begin_sign_in(provider, claims):
    """Return the client that holds the sign-in's cookie, and the URL to which the provider sends it back."""
    provider.next_claims = claims
    client = httpx.Client(base_url=f"{provider.api_address}/api/v1", trust_env=False)
    provider_page = client.get("/oidc/sign-in", follow_redirects=True).text
    return client, html.unescape(re.search('href="(.*?)"', provider_page)[1])


def complete_sign_in(client, callback_url):
    """Return the name of the user who is then signed in, or else the error code."""
    error_code = httpx.URL(client.get(callback_url).headers["location"]).params.get("sign_in_error")
    me = client.get("/me")
    assert me.is_success == (error_code is None)
    return error_code or me.json()["name"]


def sign_in(provider, claims):
    return complete_sign_in(*begin_sign_in(provider, claims))


def test_button_signs_in_and_returns_to_the_requested_page(browser, provider):
    def sign_in_with_button(claims):
        provider.next_claims = claims
        page.get_by_role("link", name="Sign in with County account").click()
        page.get_by_role("link", name="Continue").click()

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(provider.api_address)
        sign_in_with_button(make_claims("elsewhere.example"))
        expect(page.get_by_text("You have no account here yet")).to_be_visible()
        page.goto(f"{provider.api_address}/#/account")
        sign_in_with_button(claims := make_claims())
        expect(page.get_by_text(claims["email"]).first).to_be_visible()
        assert page.url == f"{provider.api_address}/#/account"
        expect(page.get_by_role("navigation", name="Account").get_by_role("link")).to_have_text(["API keys", "Record"])


def test_user_of_the_provider_cannot_add_a_password(provider):
    client, callback_url = begin_sign_in(provider, make_claims())
    complete_sign_in(client, callback_url)
    response = client.put("/me/password", json={"password": PASSWORD}, headers={"X-Requested-With": "test"})
    assert_problem(response, 403, "oidc_only")


def test_address_that_differs_in_more_than_ascii_case_is_not_linked(client, provider):
    claims = make_claims("kent.example")
    client.request_json("POST", "/users", {"name": claims["email"]})
    assert sign_in(provider, claims | {"email": claims["email"].replace("k", "\N{KELVIN SIGN}")}) == "oidc_unknown_user"
    assert sign_in(provider, claims | {"email": claims["email"].upper()}) == claims["email"]


def test_added_user_is_linked_once_and_then_identified_by_subject(client, provider):
    claims = make_claims("consultant.example")
    assert sign_in(provider, claims) == "oidc_unknown_user"
    user = client.request_json("POST", "/users", {"name": claims["email"]})
    assert sign_in(provider, claims | {"email_verified": False}) == "oidc_unverified"
    assert sign_in(provider, claims) == user["name"]
    assert sign_in(provider, claims | {"sub": "a new holder of the address"}) == "oidc_unknown_user"
    assert sign_in(provider, claims | {"email": "renamed@consultant.example"}) == user["name"]
    client.request_json("PATCH", f"/users/{user['id']}", {"is_disabled": True})
    assert sign_in(provider, claims) == "user_disabled"


@pytest.mark.parametrize("name", ["administrator", "a@subcounty.example", "a@county.example.org"])
def test_similar_domain_and_first_administrator_are_refused(provider, name):
    assert sign_in(provider, make_claims() | {"email": name}) == "oidc_unknown_user"


@pytest.mark.parametrize("claim", [{"nonce": "other"}, {"aud": "other"}, {"iss": "https://other.example"}, {"exp": 1}])
def test_id_token_with_a_wrong_claim_is_refused(provider, claim):
    assert sign_in(provider, make_claims() | claim) == "oidc_rejected"


def test_id_token_with_a_wrong_signature_is_refused(provider, monkeypatch):
    monkeypatch.setattr(provider, "signing_key", generate_key())
    assert sign_in(provider, make_claims()) == "oidc_rejected"


def test_response_for_another_browser_is_refused(provider):
    other_client, _ = begin_sign_in(provider, make_claims())
    assert complete_sign_in(other_client, begin_sign_in(provider, make_claims())[1]) == "oidc_expired"


def test_server_without_a_provider_offers_none(client):
    assert client.get_json("/oidc/provider") == {"label": None}
