"""The baseline tile server: titiler's tile routes, without the middleware of its full application."""

from fastapi import FastAPI
from titiler.core.factory import TilerFactory

app = FastAPI()
app.include_router(TilerFactory().router)
