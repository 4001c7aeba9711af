"""Passwords, sign-in links, logins and the throttling of failed attempts."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from argon2 import PasswordHasher

from tests.support.accounts import (
    PASSWORD,
    create_cookie_client,
    create_key_client,
    create_signed_in_user,
    extract_link_token,
    make_unique_name,
)
from tests.support.projects import assert_problem, execute_sql

OTHER_PASSWORD = "another four words here"
JSON_HEADERS = {"Content-Type": "application/json"}


@pytest.fixture
def user_name(client):
    """Create a user who has a password, and return their name."""
    return client.request_json("POST", "/users", {"name": make_unique_name("Plánner"), "password": PASSWORD})["name"]


def sign_in(caller, user_name, password=PASSWORD, address="192.0.2.1"):
    """Post a password sign-in from `address`, as forwarded by a proxy on the server's host."""
    return caller.post("/sign-in", json={"name": user_name, "password": password}, headers={"X-Forwarded-For": address})


def create_logged_in_client(server, user_name, password=PASSWORD):
    sign_in(caller := create_cookie_client(server), user_name, password).raise_for_status()
    return caller


def insert_failed_attempts(resources, user_name, sources):
    """Insert one failed attempt for each of `sources`, which avoids the cost of a password hash for each."""
    statement = """INSERT INTO password_attempts (id, account, source)
        SELECT gen_random_uuid(), id, unnest(CAST(:sources AS text[])) FROM users WHERE name = :name"""
    execute_sql(resources, statement, name=user_name, sources=sources)


def test_password_signs_in_and_is_stored_as_argon2_hash(server, resources, user_name):
    response = sign_in(caller := create_cookie_client(server), user_name.replace("P", "p"))
    assert caller.get_json("/me")["name"] == user_name
    assert response.headers["cache-control"] == "no-store"
    for cookie in response.headers.get_list("set-cookie"):
        assert "httponly" in cookie.lower() and "samesite=strict" in cookie.lower()
    ((password_hash,),) = execute_sql(resources, "SELECT password_hash FROM users WHERE name = :name", name=user_name)
    assert password_hash.startswith("$argon2id$") and PasswordHasher().verify(password_hash, PASSWORD)
    assert PASSWORD not in server.read_log()


def test_wrong_password_unknown_user_and_missing_password_get_identical_responses(server, user, user_name):
    attempts = (user_name, OTHER_PASSWORD), (make_unique_name("no one"), PASSWORD), (user.user["name"], "")
    responses = [sign_in(create_cookie_client(server), *attempt) for attempt in attempts]
    assert_problem(responses[0], 401, "bad_credentials")
    assert responses[0].content == responses[1].content == responses[2].content


def test_cross_site_form_cannot_sign_in(server, client):
    body = f'{{"token": "{client.key}"}}'
    for content_type in ("text/plain", "application/x-www-form-urlencoded", None):
        response = create_cookie_client(server).post(
            "/sign-in", content=body, headers={"Content-Type": content_type} if content_type else {}
        )
        assert (response.status_code, response.cookies) == (422, {})


def test_concurrent_failures_are_counted_and_throttle_only_that_account_and_source(
    server, client, resources, user_name
):
    colleague = make_unique_name("colleague")
    client.request_json("POST", "/users", {"name": colleague, "password": PASSWORD})
    throttled_client = create_cookie_client(server)
    with ThreadPoolExecutor(12) as pool:
        statuses = pool.map(lambda index: sign_in(throttled_client, user_name, f"guess {index}").status_code, range(12))
    assert sorted(statuses) == [401] * 5 + [429] * 7
    assert_problem(response := sign_in(throttled_client, user_name), 429, "too_many_attempts", "Try again in")
    assert 0 < int(response.headers["retry-after"]) <= 900
    assert sign_in(create_cookie_client(server), colleague).status_code == 204
    assert sign_in(create_cookie_client(server), user_name, address="192.0.2.2").status_code == 204
    execute_sql(resources, "UPDATE password_attempts SET created_at = created_at - interval '15 minutes'")
    assert sign_in(throttled_client, user_name).status_code == 204


def test_account_limit_does_not_apply_to_a_known_browser(server, resources, user_name):
    known_browser = create_logged_in_client(server, user_name)
    known_browser.request_json("POST", "/sign-out")
    # These rows also stand for attempts that another API process recorded.
    insert_failed_attempts(resources, user_name, ["192.0.2.1"] * 5 + [f"198.51.100.{index}" for index in range(45)])
    assert sign_in(create_cookie_client(server), user_name, address="203.0.113.1").status_code == 429
    assert sign_in(known_browser, user_name).status_code == 204


def test_known_browser_of_another_user_gets_no_extra_attempts(resources, user, user_name):
    insert_failed_attempts(resources, user_name, ["192.0.2.1"] * 5)
    assert sign_in(user, user_name).status_code == 429


def test_password_change_revokes_other_logins_and_suspends_or_revokes_keys(server, user_name):
    current_login, other_login = create_logged_in_client(server, user_name), create_logged_in_client(server, user_name)
    key = create_key_client(server, current_login)
    assert_problem(current_login.put("/me/password", json={"password": OTHER_PASSWORD}), 403, "wrong_password")
    current_login.request_json("PUT", "/me/password", {"password": OTHER_PASSWORD, "current_password": PASSWORD})
    assert [caller.get("/me").status_code for caller in (current_login, other_login, key)] == [200, 401, 401]
    current_login.request_json("PATCH", f"/keys/{key.made['id']}", {"is_suspended": False})
    assert key.get("/me").status_code == 200
    assert sign_in(other_login, user_name).status_code == 401
    current_login.request_json(
        "PUT", "/me/password", {"password": PASSWORD, "current_password": OTHER_PASSWORD, "revoke_keys": True}
    )
    assert [caller.get("/me").status_code for caller in (current_login, key)] == [200, 401]
    assert current_login.get_json("/keys") == []


def test_password_reset_revokes_logins_and_its_link_sets_a_new_password(server, client, user_name):
    browser = create_logged_in_client(server, user_name)
    response = client.post(f"/users/{browser.get_json('/me')['id']}/password-reset")
    assert response.headers["cache-control"] == "no-store"
    assert (browser.get("/me").status_code, sign_in(browser, user_name).status_code) == (401, 401)
    browser.request_json("POST", "/sign-in", {"token": extract_link_token(response.json()["link"])})
    browser.request_json("PUT", "/me/password", {"password": "un café très serré"})
    # The same password with combining accents (NFD).
    assert create_logged_in_client(server, user_name, "un cafe\u0301 tre\u0300s serre\u0301").get_json("/me")[
        "has_password"
    ]


def test_weak_password_is_rejected(user):
    assert_problem(user.put("/me/password", json={"password": "short"}), 422, "invalid_request", "12")
    assert_problem(user.put("/me/password", json={"password": user.user["name"]}), 422, "weak_password")
    assert not user.get_json("/me")["has_password"]


def test_sign_in_link_works_once_and_is_not_an_api_key(server):
    token = extract_link_token(server.run_command("link", check=True).stdout)
    assert server.create_client(token).get("/projects").status_code == 401
    with ThreadPoolExecutor(4) as pool:
        responses = pool.map(lambda _: create_cookie_client(server).post("/sign-in", json={"token": token}), range(4))
    assert sorted(response.status_code for response in responses) == [204, 401, 401, 401]


def test_expired_link_or_login_returns_401(server, client, resources, user):
    invited_user = client.request_json("POST", "/users", {"name": make_unique_name("late")})
    statement = "UPDATE credentials SET expires_at = now() WHERE user_id IN (:invited_id, :signed_in_id)"
    execute_sql(resources, statement, invited_id=invited_user["id"], signed_in_id=user.user["id"])
    assert_problem(
        create_cookie_client(server).post("/sign-in", json={"token": extract_link_token(invited_user["link"])}),
        401,
        "bad_credentials",
    )
    assert_problem(user.get("/me"), 401, "not_signed_in")


def test_sign_out_invalidates_a_copied_cookie(server, client):
    user = create_signed_in_user(server, client)
    copied = dict(user.cookies)
    user.request_json("POST", "/sign-out")
    user.cookies = copied
    assert user.get("/projects").status_code == 401


@pytest.mark.parametrize("text", [r"a\u0000b", r"\ud800", " ", "x" * 5000], ids=["NUL", "surrogate", "blank", "long"])
def test_invalid_text_returns_422(server, client, text):
    bodies = {
        "/sign-in": '{"name": "TEXT", "password": "TEXT"}',
        "/users": '{"name": "TEXT"}',
        "/keys": '{"name": "TEXT"}',
        "/projects": '{"name": "TEXT"}',
    }
    for path, body in bodies.items():
        response = client.post(path, content=body.replace("TEXT", text), headers=JSON_HEADERS)
        assert_problem(response, 422, "invalid_request")
    response = create_cookie_client(server).post("/sign-in", content=f'{{"token": "{text}"}}', headers=JSON_HEADERS)
    assert response.status_code in (401, 422)


@pytest.mark.parametrize("host", ["name:port", "name:99999", "[", ""])
def test_malformed_host_header_is_not_a_server_error(server, host):
    assert create_cookie_client(server).get("/me", headers={"Host": host}).status_code in (400, 401)
