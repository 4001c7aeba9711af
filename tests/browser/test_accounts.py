"""The account page and the sharing view."""

import httpx
from playwright.sync_api import expect

from tests.browser.view_checks import check_view
from tests.support.accounts import PASSWORD, make_unique_name
from tests.support.projects import create_populated_project

MARKUP = "<img src=x onerror=alert(1)>"


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def copy_field(page, label):
    click_button(page, f"Copy: {label}")
    expect(page.get_by_role("button", name=f"Copied: {label}")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_invited_user_sets_password_signs_in_and_creates_key(page, server):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    name = make_unique_name(f"planner {MARKUP}")
    page.goto(f"{server.address}/#/account/users")
    page.get_by_label("New user’s name").fill(name)
    click_button(page, "Add user")
    link = copy_field(page, "Sign-in link")
    click_button(page, f"Manage {name}")
    expect(page.get_by_text("There are no keys.")).to_be_visible()
    check_view(page, "account-users")

    page.goto(link)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill("a different password")
    click_button(page, "Save password")
    expect(page.get_by_role("alert")).to_contain_text("differ")
    page.get_by_label("The same again").fill(PASSWORD)
    click_button(page, "Save password")
    expect(page.get_by_label("Current password")).to_be_visible()
    expect(page.get_by_role("link", name="Users")).to_have_count(0)
    check_view(page, "account-password")

    click_button(page, "Sign out")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password", exact=True).fill("not the password")
    click_button(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    check_view(page, "account-sign-in")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    click_button(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    page.goto(f"{server.address}/#/account/keys")
    page.get_by_label("What it is for").fill("Nightly parcel check")
    click_button(page, "Make key")
    key_client = server.create_client(copy_field(page, "New key"))
    assert (key_client.get_json("/me")["name"], key_client.get_json("/me")["scope"]) == (name, "read")
    check_view(page, "account-keys")
    click_button(page, "Revoke Nightly parcel check")
    expect(page.get_by_text("There are no keys.")).to_be_visible()
    assert key_client.get("/me").status_code == 401
    page.get_by_role("link", name="Record").click()
    expect(page.get_by_text(f"{name} revoked the key Nightly parcel check")).to_be_visible()


def test_owner_adds_member_and_creates_and_revokes_map_link(page, server, client, area):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    client.run_study(project := create_populated_project(client, area, ["slope"]), models=["fr"])
    user = client.request_json("POST", "/users", {"name": make_unique_name("planner")})
    page.goto(f"{server.address}/#/projects/{project}")
    page.get_by_role("link", name="Sharing").click()
    page.get_by_label("User’s name").fill(user["name"])
    click_button(page, "Add")
    page.get_by_label(f"Role of {user['name']}").select_option("editor")
    expect(page.get_by_text(f"changed the role of {user['name']} (editor)")).to_be_visible()

    page.get_by_label("What it is for").fill(f"County map {MARKUP}")
    click_button(page, "Make map link")
    urls = [copy_field(page, label).format(z=0, x=0, y=0) for label in ("XYZ tiles", "WMTS", "TileJSON", "GeoTIFF")]
    assert [httpx.get(address, trust_env=False).status_code for address in urls] == [200] * 4
    check_view(page, "account-sharing")
    click_button(page, f"Revoke County map {MARKUP}")
    expect(page.get_by_label("XYZ tiles", exact=True)).to_have_count(0)
    assert httpx.get(urls[0], trust_env=False).status_code == 401

    page.get_by_label(f"Role of {user['name']}").select_option("viewer")
    expect(page.get_by_text(f"changed the role of {user['name']} (viewer)")).to_be_visible()
    page.goto(user["link"])
    expect(page.get_by_role("heading", name="Choose a password")).to_be_visible()
    page.goto(f"{server.address}/#/projects/{project}")
    page.get_by_role("link", name="Sharing").click()
    expect(page.get_by_role("region", name="Members").get_by_role("listitem")).to_have_count(2)
    expect(page.locator(".account").get_by_role("button")).to_have_count(0)
