"""Keep converted models in the user's cache, as models/<source>/<format>/<version>/.

A source is a folder or a Hugging Face repository, and only `_download` touches the network. A
version folder appears by one rename, after its files have reached the disk, so one that exists is
whole and is read without a lock. Builders hold a lock, and each deletes what a killed builder or an
older version left.
"""

import fnmatch
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock, Timeout

from context_agent.errors import ArgumentError, ContextAgentError, SetupError, describe

SETTINGS_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
)
_ALL_FILES = (
    *SETTINGS_FILES,
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
)


class Format(NamedTuple):
    """A kind of model, and what is made of it."""

    name: str
    check: Callable[[Path], object]
    """Reads the config.json in a folder, and raises if the model is of an unsupported kind."""
    convert: Callable[[Path, Path], None]
    """Fills the second folder from the checkpoint in the first."""


def place_of(source: str, kind: Format) -> Path:
    """Where the converted model is, or would be."""
    name, version = source, "main"  # asking for a repository's newest would need the network
    if folder := _local_folder(source):
        files = sorted(file for each in _ALL_FILES for file in folder.glob(each) if file.exists())
        stats = [(file.name, file.stat()) for file in files]
        stamps = [(file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats]
        name, version = str(folder), repr(stamps)
    label = re.sub(r"[^\w.-]", "-", Path(name).name)[:48]
    models = platformdirs.user_cache_path("context-agent") / "models"
    return models / f"{label}-{_digest(name)}" / kind.name / _digest(version)


def converted(source: str, kind: Format) -> Path:
    """The converted model. The first use, in whichever process, downloads and converts it."""
    target = place_of(source, kind)
    try:
        if target.is_dir():
            return target
        target.parents[1].mkdir(parents=True, exist_ok=True)
        with _acquire_lock(target.parents[1] / f"{kind.name}.lock", source):
            if not target.is_dir():
                checkpoint = _local_folder(source) or _fetch(source, kind)
                print(f"Converting {source}. This happens once.", file=sys.stderr)
                _build(target, lambda draft: kind.convert(checkpoint, draft))
    except ContextAgentError:
        raise
    except OSError as error:
        raise SetupError(f"Cannot convert {source} into {target.parents[2]}: {error}") from error
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        raise ArgumentError(f"The model {source} is unusable ({describe(error)}).") from error
    return target


def _local_folder(source: str) -> Path | None:
    """None for a repository. A folder that exists wins over a repository of the same name."""
    if os.path.isdir(path := os.path.expanduser(source)):  # noqa: PTH111, PTH112  (never raise)
        return Path(path).resolve()
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        return None
    raise ArgumentError(
        f"The model {source!r} is neither the folder of a config.json, nor named owner/model."
    )


def _fetch(repository: str, kind: Format) -> Path:
    import httpx2
    from huggingface_hub import errors
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        # An unsupported model is refused before its gigabytes are downloaded.
        with disable_progress_bars():
            kind.check(_download(repository, "config.json"))
        print(f"Downloading {repository}. This happens once.", file=sys.stderr)
        return _download(repository, *_ALL_FILES)
    except errors.GatedRepoError as error:
        remedy = f"Accept its terms at https://huggingface.co/{repository} and run: hf auth login"
        raise SetupError(f"The model {repository} is gated. {remedy}") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ArgumentError(
            f"The model {repository!r} is neither a folder nor a repository on huggingface.co. "
            "If it is private, run: hf auth login"
        ) from error
    except (OSError, RuntimeError, httpx2.HTTPError) as error:  # Xet raises RuntimeError
        raise SetupError(
            f"Cannot download the model {repository} ({describe(error.__cause__ or error)}). The "
            "first use needs the network and room on the disk; a local folder needs no download."
        ) from error


def _download(repository: str, *patterns: str) -> Path:
    import httpx2
    from huggingface_hub import errors, hf_hub_download, list_repo_files, snapshot_download

    try:
        names = list_repo_files(repository)
    except (httpx2.TransportError, errors.OfflineModeIsEnabled):  # it may be in the hub's cache
        return Path(snapshot_download(repository, allow_patterns=list(patterns)))
    # One by one, as `snapshot_download` has a pool of threads that Python joins at exit.
    for pattern in patterns:
        for name in fnmatch.filter(names, pattern):
            hf_hub_download(repository, name)
    return Path(hf_hub_download(repository, "config.json")).parent


def _acquire_lock(path: Path, source: str) -> AbstractContextManager[object]:
    lock = FileLock(path)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        # No time limit: a download may take hours, and the lock dies with its holder.
        print(f"Waiting for another process that is preparing {source}.", file=sys.stderr)
        return lock.acquire()


def _build(target: Path, fill: Callable[[Path], None]) -> None:
    shutil.rmtree(target.parent, ignore_errors=True)
    draft = target.with_name("draft")
    draft.mkdir(parents=True)
    try:
        fill(draft)
        for path in draft.rglob("*"):
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
