"""The application that `treadlight serve` runs."""

from fastapi import FastAPI
from sqlalchemy import Engine

from crawler import __version__
from crawler.admin import auth, metrics
from crawler.admin.api import routes as api
from crawler.admin.api.parameters import Database
from crawler.admin.dashboard import history, products
from crawler.admin.dashboard import routes as dashboard
from crawler.admin.failures import explain_failures
from crawler.admin.middleware import LimitBody, SecurityHeaders
from crawler.admin.reference import add_reference
from crawler.config.schema import Config
from crawler.db.connection import database_id


def create_app(config: Config, engine: Engine, token: str) -> FastAPI:
    app = FastAPI(
        title="treadlight",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        # A trace would record the token in a sign-in link.
        telemetry={"tracing": False, "logs": False},
    )
    app.state.config = config
    app.state.config_problem = None
    app.state.database = engine
    app.state.credentials = auth.Credentials(token)

    app.include_router(auth.router)
    unavailable = {"description": "The database cannot be used"}
    app.add_api_route("/health", health, tags=["server"], responses={503: unavailable})
    app.include_router(api.router)
    app.include_router(dashboard.router)
    app.include_router(products.router)
    app.include_router(history.router)
    app.include_router(metrics.router)
    add_reference(app)
    explain_failures(app)

    # The last one added sees a request first.
    app.add_middleware(LimitBody)
    app.add_middleware(auth.RequireToken, credentials=app.state.credentials)
    app.add_middleware(SecurityHeaders)
    return app


def health(engine: Database) -> dict[str, str]:
    # The probe for a supervisor or load balancer. It needs no token, so it tells little.
    database_id(engine)
    return {"status": "ok"}
