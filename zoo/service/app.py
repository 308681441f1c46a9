"""The routes. Decisions are made in turn on one thread, so that `/health` answers meanwhile."""

import asyncio
import logging
import secrets
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from zoo.errors import ZooError
from zoo.service import openapi
from zoo.service.calls import NotJSON, arguments_of, matches_json, moves_json
from zoo.service.metrics import Metrics
from zoo.sim.protocol import Policy

MB = 1_000_000

log = logging.getLogger(__name__)
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Service:
    def __init__(self, policy: Policy, token: str | None, max_body_mb: float) -> None:
        self.policy = policy
        self.token = token
        self.max_body_mb = max_body_mb
        self.metrics = Metrics()
        self._decider = ThreadPoolExecutor(1)

    def dispatch(self, body: bytearray) -> bytes:
        matches = self.policy.dispatch(**arguments_of(body))
        self.metrics.count_orders(len(matches), matches.attrs["unmatched"].values())
        return matches_json(matches)

    def reposition(self, body: bytearray) -> bytes:
        return moves_json(self.policy.reposition(**arguments_of(body)))

    def check_token(self, credentials: HTTPAuthorizationCredentials | None) -> None:
        given = "" if credentials is None else credentials.credentials
        if self.token is not None and not secrets.compare_digest(given.encode(), self.token.encode()):
            message = "Give the service's token in the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    async def answer(
        self, call: Callable[[bytearray], bytes], request: Request, credentials: HTTPAuthorizationCredentials | None
    ) -> Response:
        started = time.perf_counter()
        try:
            self.check_token(credentials)
            body = await self._body_of(request)
            reply = await asyncio.get_running_loop().run_in_executor(self._decider, self._run, call, body)
        except HTTPException as refusal:
            self.metrics.calls.labels(call.__name__, refusal.status_code).inc()
            raise
        self.metrics.calls.labels(call.__name__, 200).inc()
        self.metrics.seconds.labels(call.__name__).observe(time.perf_counter() - started)
        return Response(reply, media_type="application/json")

    def _run(self, call: Callable[[bytearray], bytes], body: bytearray) -> bytes:
        try:
            reply = call(body)
        except ZooError as error:
            raise HTTPException(400 if isinstance(error, NotJSON) else 422, str(error)) from None
        except Exception as error:
            # Its message may quote the request, and so a rider's coordinates.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s failed with %s:\n%s", call.__name__, type(error).__name__, frames)
            raise HTTPException(500, f"The call failed with {type(error).__name__}: {error}") from None
        self.metrics.unfamiliar.set(self.policy.unfamiliar_share)
        return reply

    async def _body_of(self, request: Request) -> bytearray:
        """One that is sent in chunks states no length, and is refused once it has passed the limit."""
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async for chunk in request.stream():
                self._check_size(len(body) + len(chunk))
                body += chunk
        except ClientDisconnect:
            raise HTTPException(400, "The connection closed before the body ended.") from None
        return body

    def _check_size(self, size: int) -> None:
        if size > self.max_body_mb * MB:
            raise HTTPException(413, f"The body is over the limit of {self.max_body_mb:g} MB, which max_body_mb sets.")


def make_app(policy: Policy, token: str | None, max_body_mb: float) -> FastAPI:
    """With a `token`, only `/health` and the OpenAPI page answer without it."""
    service, (city, scenario) = Service(policy, token, max_body_mb), policy.city_and_scenario()
    about = {"policy": policy.name, "city": city.name, "scenario": (policy.plays_in or scenario).name}
    app = FastAPIOffline(
        title="Dispatch Zoo",
        version=version("dispatch-zoo"),
        description=openapi.DESCRIPTION.format(**about, max_body_mb=max_body_mb),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )

    @app.post("/dispatch", openapi_extra=openapi.operation(city, openapi.MATCHES))
    async def dispatch(request: Request, credentials: Credentials) -> Response:
        """Match vehicles to orders."""
        return await service.answer(service.dispatch, request, credentials)

    @app.post("/reposition", openapi_extra=openapi.operation(city, openapi.MOVES))
    async def reposition(request: Request, credentials: Credentials) -> Response:
        """Say where idle vehicles should drive. None is moved that `/dispatch` would match on the same body."""
        return await service.answer(service.reposition, request, credentials)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """It answers once the policy is loaded and compiled."""
        return {"status": "ready"}

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics(credentials: Credentials) -> Response:
        """Calls, their times, and unmatched orders by reason, for Prometheus."""
        service.check_token(credentials)
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app
