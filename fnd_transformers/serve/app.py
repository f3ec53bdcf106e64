"""The web page and the API."""

import asyncio
import secrets
import socket
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from fnd_transformers.data.table import as_text
from fnd_transformers.detector import Detector, Prediction
from fnd_transformers.errors import UserError, listing
from fnd_transformers.reports.environment import render
from fnd_transformers.runtime import say
from fnd_transformers.serve.guard import Guard
from fnd_transformers.serve.workers import Busy, Worker
from fnd_transformers.text.scripts import main_script

MAX_TEXTS = 256
MAX_CHARACTERS = 50_000
WAITING_PREDICTIONS = 128
WAITING_EXPLANATIONS = 8
_REQUESTS_IN_A_BATCH = 32

Item = tuple[str, str, dict[str, Any] | None]
"""A model's name, a text and its context."""


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")
    model: str | None = Field(None, description="Default: chosen for each text by its script and words.")


class Texts(_Body):
    texts: list[str]
    context: list[dict[str, Any]] | None = Field(None, description="A row for each text, if the model reads context.")


class Text(_Body):
    text: str
    context: dict[str, Any] | None = None


class Service:
    """Predictions and explanations have a thread each, so a long explanation never holds up a verdict."""

    def __init__(self, detectors: Mapping[str, Detector]) -> None:
        self.detectors = detectors
        self._predictions = Worker(self._predict, WAITING_PREDICTIONS, _REQUESTS_IN_A_BATCH)
        self._explanations = Worker(self._explain, WAITING_EXPLANATIONS, 1)

    def _item(self, model: str | None, text: str, context: dict[str, Any] | None) -> Item:
        if len(text) > MAX_CHARACTERS:
            raise HTTPException(413, f"A text may have {MAX_CHARACTERS:,} characters.")
        if model is not None and model not in self.detectors:
            raise HTTPException(404, f"The models are {listing(self.detectors)}.")
        text = as_text(text)
        return model or self._best_suited(text, bool(context)), text, context

    def _best_suited(self, text: str, has_context: bool) -> str:
        script = main_script(text)
        known = {name: detector.manifest.standard_for(text).familiarity for name, detector in self.detectors.items()}
        suited = [name for name in known if script in known[name].scripts] or list(known)
        suited = [name for name in suited if bool(self.detectors[name].manifest.context) == has_context] or suited
        return suited[0] if len(suited) == 1 else max(suited, key=lambda name: known[name].known_share(text))

    async def predict(self, body: Texts) -> list[Prediction]:
        if len(body.texts) > MAX_TEXTS:
            raise HTTPException(413, f"A request may have {MAX_TEXTS} texts.")
        contexts: list[Any] = body.context or [{}] * len(body.texts)
        if len(contexts) != len(body.texts):
            raise UserError("Give one row of context for each text.")
        items = [self._item(body.model, text, context) for text, context in zip(body.texts, contexts, strict=True)]
        return await asyncio.wrap_future(self._predictions.submit(items))

    async def explain(self, body: Text, request: Request) -> dict[str, Any]:
        """A caller who hangs up while waiting leaves the queue, as the page does with every new text."""
        answer = asyncio.wrap_future(self._explanations.submit(self._item(body.model, body.text, body.context)))
        # The body has been read, so the only message left to come is the hang-up.
        hung_up = asyncio.ensure_future(request.receive())
        await asyncio.wait([answer, hung_up], return_when=asyncio.FIRST_COMPLETED)
        hung_up.cancel()
        if answer.cancel():
            raise HTTPException(499, "The caller hung up.")
        return answer.result()

    def from_the_page(self, body: Text) -> Text:
        """The page has no fields for context, so a model that reads some gets empty cells."""
        name, text, _ = self._item(body.model, body.text, None)
        encoder = self.detectors[name].manifest.context
        return Text(model=name, text=text, context=dict.fromkeys(encoder.requested if encoder else (), ""))

    def _predict(self, requests: list[list[Item]]) -> list[list[Prediction]]:
        items, groups, answers = [item for request in requests for item in request], defaultdict(list), {}
        # Grouped by their columns too, or one request's columns would stand in for those that another lacks.
        for place, (name, _, context) in enumerate(items):
            groups[name, tuple(context or ())].append(place)
        for (name, _), places in groups.items():
            texts, contexts = [items[n][1] for n in places], [items[n][2] or {} for n in places]
            for place, prediction in zip(places, self.detectors[name].predict(texts, contexts), strict=True):
                answers[place] = {**prediction, "model": name}
        in_order = (answers[place] for place in range(len(items)))
        return [list(islice(in_order, len(request))) for request in requests]

    def _explain(self, items: list[Item]) -> list[dict[str, Any]]:
        return [
            self.detectors[name].explain(text, [context or {}]).to_dict() | {"model": name}
            for name, text, context in items
        ]


def create_app(detectors: Mapping[str, Detector], key: str | None = None) -> FastAPI:
    # The stock documentation pages load scripts from another site, so only the schema is served.
    app = FastAPI(title="fnd_transformers", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, key=key)
    service = Service(detectors)

    @app.exception_handler(Busy)
    def busy(request: Request, error: Busy) -> JSONResponse:
        return JSONResponse({"detail": "The server is busy. Try again shortly."}, 503, {"Retry-After": "1"})

    @app.exception_handler(UserError)
    def mistake(request: Request, error: UserError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return JSONResponse({"detail": as_text(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}")}, 422)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "models": list(detectors)}

    @app.post("/predict")
    async def predict(body: Texts) -> dict[str, list[Prediction]]:
        """One prediction for each text, in order."""
        return {"predictions": await service.predict(body)}

    @app.post("/explain")
    async def explain(body: Text, request: Request) -> dict[str, Any]:
        """The prediction, with each word's weight."""
        return await service.explain(body, request)

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(render("serve.html", detectors=detectors, needs_key=bool(key), nonce=secrets.token_hex(16)))

    @app.post("/page/verdict", include_in_schema=False)
    async def verdict(body: Text) -> HTMLResponse:
        body = service.from_the_page(body)
        (prediction,) = await service.predict(Texts(texts=[body.text], model=body.model, context=[body.context or {}]))
        return HTMLResponse(render("answer.html", e=prediction, manifest=detectors[prediction["model"]].manifest))

    @app.post("/page/explanation", include_in_schema=False)
    async def explanation(body: Text, request: Request) -> HTMLResponse:
        explained = await service.explain(service.from_the_page(body), request)
        return HTMLResponse(render("answer.html", e=explained, manifest=detectors[explained["model"]].manifest))

    return app


def run(detectors: Mapping[str, Detector], host: str, port: int, key: str | None) -> None:
    import uvicorn

    if not 0 <= port < 2**16:
        raise UserError("--port must be between 0 and 65535.")
    # Bound here, so that a port in use is a one-line error.
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        # Accepted connections inherit this. Without it each answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        config = uvicorn.Config(create_app(detectors, key), log_level="warning", access_log=False)
        uvicorn.Server(config).run([listener])
