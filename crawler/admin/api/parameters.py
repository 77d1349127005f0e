"""What routes ask for: the config, the database, and the rows that a path names."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from sqlalchemy import Engine

from crawler.admin.api.bodies import MAX_ID
from crawler.admin.api.replies import Domain
from crawler.config.schema import Config
from crawler.db.read import admin_rows

PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
ChangeId = Annotated[int, Path(ge=1, lt=2**63)]
PageKey = Annotated[str, Path(pattern="^[0-9a-f-]{1,64}$")]
Position = Annotated[int, Path(ge=0, le=MAX_ID)]


async def _config(request: Request) -> Config:
    config: Config = request.app.state.config
    return config


CurrentConfig = Annotated[Config, Depends(_config)]
"""As of this request. `serve` replaces `app.state.config` when the file is edited."""


async def _database(request: Request) -> Engine:
    engine: Engine = request.app.state.database
    return engine


Database = Annotated[Engine, Depends(_database)]


def _domain(engine: Database, domain_id: PathId) -> Domain:
    if rows := admin_rows.domains(engine, id=domain_id):
        return Domain(**rows[0])
    raise HTTPException(404, f"domain_id: there is no domain {domain_id}")


KnownDomain = Annotated[Domain, Depends(_domain)]


def _assigned_proxy_id(engine: Database, domain: KnownDomain, proxy_id: PathId) -> int:
    if admin_rows.pool(engine, domain.id, proxy_id):
        return proxy_id
    raise HTTPException(404, f"proxy_id: the pool of {domain.domain_name} has no proxy {proxy_id}")


AssignedProxyId = Annotated[int, Depends(_assigned_proxy_id)]
