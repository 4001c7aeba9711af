"""The account routes. A route function's name is its operation id and its action in the audit log."""

from fastapi import APIRouter

from headscarp_backend.features.accounts.routes import events, keys, me, members, oidc, users

public_router = APIRouter()
public_router.include_router(me.public_router)
public_router.include_router(oidc.router)
router = APIRouter()
for module in (me, keys, users, members, events):
    router.include_router(module.router)
