"""Users, keys and browsers for tests of access."""

import uuid

import httpx

from harness.client import Client

PASSWORD = "four words are plenty"


def create_cookie_client(server, **headers):
    """Create a client that has no key, stores cookies and sends the front end's CSRF header."""
    client = Client(server.address, "")
    del client.headers["Authorization"]
    client.headers.update({"X-Requested-With": "test"} | headers)
    return client


def make_unique_name(name):
    return f"{name} {uuid.uuid4().hex[:8]}"


def extract_link_token(link):
    return link.strip().rpartition("/")[2]


def create_signed_in_user(server, administrator, name="user", **fields):
    """Create a user and return a cookie client that is signed in as them. Its `user` attribute is the user."""
    client = create_cookie_client(server)
    client.user = administrator.request_json("POST", "/users", {"name": make_unique_name(name)} | fields)
    client.request_json("POST", "/sign-in", {"token": extract_link_token(client.user["link"])})
    return client


def add_project_member(owner, project, user, role):
    return owner.request_json("POST", f"/projects/{project}/members", {"name": user["name"], "role": role})


def create_key_client(server, creator, scope="full", **fields):
    """Create a key and return a client that uses it. Its `made` attribute is the API's description of the key."""
    made = creator.request_json("POST", "/keys", {"name": f"A {scope} key", "scope": scope} | fields)
    client = server.create_client(made["token"])
    client.made = made
    return client


def create_map_token(creator, project, **fields):
    return creator.request_json("POST", f"/projects/{project}/map-tokens", {"name": "Web map"} | fields)


def get_status_with_map_token(server, token, path):
    """Return the status of GET `path` when the map token is the only credential."""
    return httpx.get(f"{server.address}/api/v1{path}", params={"token": token["token"]}, trust_env=False).status_code
