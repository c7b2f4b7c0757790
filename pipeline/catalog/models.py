"""The models and policies that can be used by name: built in, trained, or from models.yaml."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from pydantic import Field, JsonValue, field_validator

from analysis.errors import InputError
from pipeline.backends.base import Backend, BackendError
from pipeline.backends.function import FunctionBackend
from pipeline.core.config import Config, read_config
from pipeline.policies.specs import OFFLINE as OFFLINE
from pipeline.policies.specs import PolicySpec, PromptStyle, TwoPassPolicy

if TYPE_CHECKING:
    from pipeline.readers.reading import Reader

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
_Header = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
CHAT_TOKENS = 1024
CALIBRATOR = "calibrator.json"
SHIPPED = Path(__file__).parents[1] / "data" / "trivia-lc-rl"


class LocalModel(Config):
    backend: Literal["local"] = "local"
    model: str = Field(min_length=1)
    revision: str | None = None
    weights_sha256: str | None = None
    adapter: Path | None = None
    device: str | None = Field(None, pattern=r"^(cpu|mps|cuda(:\d+)?)$")
    dtype: Literal["float32", "bfloat16", "int8"] | None = None
    batch_size: int = Field(64, ge=1)
    max_tokens: int = Field(0, ge=0)


class RemoteModel(Config):
    backend: Literal["openai", "anthropic"]
    model: str = Field(min_length=1)
    base_url: str | None = Field(None, pattern=r"^https?://")
    api_key_env: str | None = None
    headers_env: dict[_Header, str] = Field(default_factory=dict)
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    max_tokens: int = Field(2048, ge=1)
    concurrency: int = Field(8, ge=1)
    timeout: float = Field(180, gt=0)

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    @field_validator("headers_env")
    @classmethod
    def _name_variables(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(name.isidentifier() for name in headers.values()):
            raise ValueError("give each header the name of an environment variable, not its value")
        return headers

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if ours := sorted(body.keys() & {"model", "messages", "system", "stream", "n"}):
            raise ValueError(f"{ours[0]} is set by Hedgerow, and cannot be given here")
        return body


ModelSpec = Annotated[LocalModel | RemoteModel, Field(discriminator="backend")]


class TrainedPolicy(Config):
    """`policy.json`, which lies beside an adapter for `base`, or else a whole tuned model.

    With `rates`, it is a `TwoPassPolicy` that gives one answer or a list.
    """

    format: Literal[1] = 1
    name: Name
    description: str
    base: LocalModel
    adapter: bool = True
    opening: bool
    prose: bool = False
    noted: bool = False
    min_tokens: int = 0
    temperature: float
    max_tokens: int
    inputs_sha256: str
    rates: Literal["answer", "list"] | None = None


class _ModelsFile(Config):
    format: Literal[1] = 1
    models: dict[Name, ModelSpec] | None = None
    policies: dict[Name, PolicySpec] | None = None


_MODELS: dict[str, ModelSpec] = {
    "smollm2-135m": LocalModel(model="HuggingFaceTB/SmolLM2-135M-Instruct"),
    "smollm2-360m": LocalModel(model="HuggingFaceTB/SmolLM2-360M-Instruct"),
    "smollm2-1.7b": LocalModel(model="HuggingFaceTB/SmolLM2-1.7B-Instruct"),
    "qwen3-8b": LocalModel(model="Qwen/Qwen3-8B"),
    "llama2-7b": LocalModel(model="meta-llama/Llama-2-7b-hf"),
}
DESCRIPTIONS: dict[PromptStyle, str] = {
    "icl": "Follows examples that state their answers flatly",
    "direct-summary": "Samples several answers and reports how often each came up",
    "summary-icl": "Follows examples that state their confidence",
    "just-ask": "Is asked to state its confidence, with no examples",
}
_POLICIES = {
    str(method): PolicySpec(method=method, model="smollm2-135m", description=description)
    for method, description in DESCRIPTIONS.items()
}
_POLICIES["trivia-icl"] = PolicySpec(
    method="icl",
    model="smollm2-1.7b",
    description="States its answers flatly, and explains them in a paragraph",
    prose=True,
    max_tokens=100,
)


class Catalog:
    def __init__(
        self, home: Path, models: Mapping[str, ModelSpec], policies: Mapping[str, PolicySpec]
    ) -> None:
        self.home = home
        self.models = dict(models)
        self.policies = dict(policies)
        self.serving = False
        """Whether people are waiting on the replies. If so, none is cached or long retried."""
        self._backends: dict[str, Backend] = {}
        self.functions: dict[str, FunctionBackend] = {}
        self._lock = threading.Lock()

    def copy(self) -> "Catalog":
        """The same names, to be added to or changed without affecting this catalog."""
        other = Catalog(self.home, self.models, self.policies)
        other.functions = dict(self.functions)
        return other

    def policy(self, name: str) -> PolicySpec:
        """The policy, with the defaults that depend on its method and model filled in."""
        policy = _look_up("policy", name, self.policies)
        model = self.models.get(policy.model)
        usual = CHAT_TOKENS if policy.method == "chat" else policy.max_tokens
        defaults: dict[str, object] = {"max_tokens": (model and model.max_tokens) or usual}
        if policy.method == "chat":
            defaults["temperature"] = None
        given = policy.model_fields_set
        return policy.model_copy(update={k: v for k, v in defaults.items() if k not in given})

    def model(self, name: str) -> ModelSpec:
        return _look_up("model", name, self.models)

    def plain_models(self) -> dict[str, ModelSpec]:
        """Those to offer as chatbots and readers, which a trained policy's model is not."""
        return {name: spec for name, spec in self.models.items() if not name.startswith("trained/")}

    def chunk(self, model_name: str) -> int:
        """Questions to write between saves: enough to keep the model busy, and little to lose."""
        model = self.models.get(model_name)
        if isinstance(model, LocalModel):
            return model.batch_size
        return 4 * model.concurrency if model else 1

    def include_function(self, name: str, function: Callable[[str], str]) -> None:
        """Offer a function from a prompt to its reply as the model `name`, and as a chat policy."""
        self.functions[name] = FunctionBackend(function)
        self.policies[name] = PolicySpec(method="chat", model=name)

    def backend(self, model_name: str) -> Backend:
        if model_name in self.functions:
            return self.functions[model_name]
        with self._lock:
            if model_name not in self._backends:
                self._backends[model_name] = self._connect(self.model(model_name))
            return self._backends[model_name]

    def reader(self, name: str) -> "Reader":
        from pipeline.catalog.readers import load_reader  # Readers are made of these models.

        return load_reader(name, self)

    def unload(self) -> None:
        """Free the memory of every loaded model. Each loads again when next used."""
        with self._lock:
            self._backends.clear()

    def include_trained(self, name: str, folder: Path, like: ModelSpec | None = None) -> None:
        """Offer the policy in `folder` under `name`, for as long as this catalog lives.

        It runs with the device, precision and batch size of `like`, if that is a local model.
        """
        trained = read_config(folder / "policy.json", TrainedPolicy)
        model_name = f"trained/{name}"
        self._backends.pop(model_name, None)
        model = (
            trained.base.model_copy(update={"adapter": folder.resolve()})
            if trained.adapter
            else LocalModel(model=str(folder.resolve()))
        )
        if isinstance(like, LocalModel):
            placement = like.model_dump(include={"device", "dtype", "batch_size"})
            model = model.model_copy(update=placement)
        self.models[model_name] = model
        settings = trained.model_dump(include=set(PolicySpec.model_fields))
        settings |= {"method": "trained", "model": model_name}
        if trained.rates is None:
            self.policies[name] = PolicySpec(**settings)
            return
        answerer = f"{model_name}/base"
        self._backends.pop(answerer, None)
        self.models[answerer] = trained.base
        self.policies[name] = TwoPassPolicy(
            answerer=answerer, multiple=trained.rates == "list", **settings
        )

    def include_calibrated(self, name: str, folder: Path) -> None:
        from pipeline.calibrated.policy import CalibratedPolicy, Calibrator  # Slow to import.

        self.policies[name] = CalibratedPolicy.of(read_config(folder / CALIBRATOR, Calibrator))

    def _connect(self, spec: ModelSpec) -> Backend:
        if isinstance(spec, LocalModel):
            with models_extra():
                from pipeline.backends.local import LocalBackend

            return LocalBackend(**spec.model_dump(exclude={"backend"}))

        from pipeline.backends.anthropic import AnthropicBackend
        from pipeline.backends.openai import OpenAIBackend

        connect = OpenAIBackend if spec.backend == "openai" else AnthropicBackend
        return connect(
            spec.model,
            base_url=spec.base_url,
            api_key=_api_key(spec),
            headers={
                header: _secret(spec, variable, f"the header {header}")
                for header, variable in spec.headers_env.items()
            },
            extra_body=spec.extra_body,
            max_tokens=spec.max_tokens,
            cache_dir=None if self.serving else self.home / "cache",
            retries=1 if self.serving else 5,
            concurrency=spec.concurrency,
            timeout=spec.timeout,
        )


def load_catalog(home: Path | None = None) -> Catalog:
    """Built-in names, then trained policies, then `models.yaml`; later names replace earlier."""
    home = home or Path(os.environ.get("HEDGEROW_HOME") or "hedgerow-data")
    catalog, path = Catalog(home, _MODELS, _POLICIES), home / "models.yaml"
    given = read_config(path, _ModelsFile) if path.exists() else _ModelsFile()
    _include_shipped(catalog, (given.models or {}).get("smollm2-1.7b"))
    for file in sorted(home.glob("policies/[!.]*/policy.json")):
        catalog.include_trained(file.parent.name, file.parent)
    for file in sorted(home.glob(f"policies/[!.]*/{CALIBRATOR}")):
        catalog.include_calibrated(file.parent.name, file.parent)
    for name, spec in (given.models or {}).items():
        if name == OFFLINE:
            raise InputError(f"{path}: the name {OFFLINE!r} is reserved; rename that model")
        catalog.models[name] = _relative_to(home, spec) if isinstance(spec, LocalModel) else spec
    for name, policy in (given.policies or {}).items():
        try:
            catalog.model(policy.model)
            if policy.summariser != OFFLINE:
                catalog.model(policy.summariser)
        except InputError as error:
            raise InputError(f"{path}: policies.{name}: {error}") from error
        catalog.policies[name] = policy
    return catalog


def _include_shipped(catalog: Catalog, base: ModelSpec | None) -> None:
    """It runs from the same copy as its baseline, and in the same way."""
    catalog.include_trained(SHIPPED.name, SHIPPED, like=base)
    if isinstance(base, LocalModel):
        name = catalog.policy(SHIPPED.name).model
        source = {"model": _relative_to(catalog.home, base).model}
        catalog.models[name] = catalog.model(name).model_copy(update=source)


@contextmanager
def models_extra() -> Iterator[None]:
    """Turn a failed import of torch and its kin into the command that installs them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BackendError(
            f"Local models need {error.name}, which is not installed. "
            'In a clone of Hedgerow, run: pip install ".[models]"'
        ) from error


def _relative_to(home: Path, spec: LocalModel) -> LocalModel:
    """Paths in models.yaml start at that file, wherever the command is run."""
    folder = (home / Path(spec.model).expanduser()).resolve()
    is_path = spec.model.startswith((".", "~")) or (folder / "config.json").is_file()
    return spec.model_copy(
        update={
            "model": str(folder) if is_path else spec.model,
            "adapter": spec.adapter and (home / spec.adapter.expanduser()).resolve(),
        }
    )


def _api_key(spec: RemoteModel) -> str | None:
    # A vendor's key goes to that vendor alone, unless the operator names it for another address.
    variable = spec.api_key_env or (None if spec.base_url else f"{spec.backend.upper()}_API_KEY")
    return _secret(spec, variable, "a key") if variable else None


def _secret(spec: RemoteModel, variable: str, what: str) -> str:
    if not os.environ.get(variable):
        raise BackendError(f"{spec.model} needs {what}: set the environment variable {variable}.")
    return os.environ[variable]


_T = TypeVar("_T")


def _look_up(kind: str, name: str, known: Mapping[str, _T]) -> _T:
    if name not in known:
        raise InputError(f"there is no {kind} named {name!r}; choose from {', '.join(known)}")
    return known[name]
