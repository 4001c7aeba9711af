"""A minimal OpenID Connect provider on loopback, which signs in whoever the test names."""

import hashlib
import json
import secrets
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "headscarp", "secret"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/.well-known/openid-configuration":
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            endpoints = {name: f"{provider.issuer}/{path}" for name, path in paths.items()}
            self._send_json({"issuer": provider.issuer, "id_token_signing_alg_values_supported": ["RS256"]} | endpoints)
        elif url.path == "/keys":
            self._send_json(KeySet([provider.public_key]).as_dict(private=False))
        elif url.path == "/authorize":
            query, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.grants[code] = query, provider.next_claims
            callback_url = f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
            self._send_body(f'<a href="{escape(callback_url)}">Continue</a>', "text/html")
        else:
            self.send_error(404)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        query, claims = self.server.grants.pop(form["code"], ({}, {}))
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        credentials = f"Basic {b64encode(f'{CLIENT_ID}:{CLIENT_SECRET}'.encode()).decode()}"
        expected = query.get("code_challenge"), query.get("redirect_uri"), credentials
        if (challenge, form["redirect_uri"], self.headers["Authorization"]) != expected:
            return self._send_json({"error": "invalid_grant"}, 400)
        now = int(time.time())
        defaults = {"iss": self.server.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 60, "nonce": query["nonce"]}
        id_token = jwt.encode({"alg": "RS256", "kid": "key"}, defaults | claims, self.server.signing_key)
        return self._send_json({"access_token": "unused", "token_type": "Bearer", "id_token": id_token})

    def log_message(self, *_):
        pass

    def _send_json(self, value, status=200):
        self._send_body(json.dumps(value), "application/json", status)

    def _send_body(self, body, content_type, status=200):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())


def generate_key():
    return RSAKey.generate_key(2048, {"kid": "key"})


@contextmanager
def run_oidc_provider():
    """Yield a provider. Its `next_claims` go into the ID token of the next authorisation."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as provider:
        # With this host name, the provider is on another site than the API, as a real one is.
        provider.issuer = f"http://localhost:{provider.server_port}"
        provider.signing_key = provider.public_key = generate_key()
        provider.grants, provider.next_claims = {}, {}
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        yield provider
        provider.shutdown()
