"""Where a checkpoint comes from: a folder on this machine, or a Hugging Face repository.

Only `HubRepository.fetch` touches the network.
"""

import fnmatch
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from context_agent.errors import ArgumentError, SetupError, describe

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

Check = Callable[[Path], object]
"""Reads the config.json in a folder, and raises if the model is of an unsupported kind."""


@dataclass(frozen=True)
class LocalFolder:
    """A checkpoint that is on this machine already."""

    name: str

    def version(self) -> str:
        """A text that changes whenever one of the model's files does."""
        files = sorted(file for pattern in _ALL_FILES for file in Path(self.name).glob(pattern))
        stats = [(file.name, file.stat()) for file in files]
        return repr([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats])

    def fetch(self, check: Check) -> Path:
        return Path(self.name)


@dataclass(frozen=True)
class HubRepository:
    """A checkpoint that is downloaded from Hugging Face."""

    name: str

    def version(self) -> str:
        """Never changes, since asking for the newest revision would need the network."""
        return "main"

    def fetch(self, check: Check) -> Path:
        from huggingface_hub.utils.tqdm import disable_progress_bars

        # An unsupported model is refused before its gigabytes are downloaded.
        with disable_progress_bars():
            check(self._download("config.json"))
        print(f"Downloading {self.name}. This happens once.", file=sys.stderr)
        return self._download(*_ALL_FILES)

    def _download(self, *patterns: str) -> Path:
        import httpx2
        from huggingface_hub import errors, hf_hub_download, list_repo_files, snapshot_download

        try:
            try:
                names = list_repo_files(self.name)
            except (httpx2.TransportError, errors.OfflineModeIsEnabled):  # it may be in the cache
                return Path(snapshot_download(self.name, allow_patterns=list(patterns)))
            # One by one, as `snapshot_download` has a pool of threads that Python joins at exit.
            for pattern in patterns:
                for name in fnmatch.filter(names, pattern):
                    hf_hub_download(self.name, name)
            return Path(hf_hub_download(self.name, "config.json")).parent
        except errors.GatedRepoError as error:
            raise SetupError(
                f"The model {self.name} is gated. Accept its terms at "
                f"https://huggingface.co/{self.name} and then run: hf auth login"
            ) from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise ArgumentError(
                f"The model {self.name!r} is neither a folder nor a repository on huggingface.co. "
                "If it is private, run: hf auth login"
            ) from error
        except errors.LocalEntryNotFoundError as error:
            raise self._failure(error.__cause__ or error) from error
        except (OSError, RuntimeError, httpx2.HTTPError) as error:  # Xet raises RuntimeError.
            raise self._failure(error) from error

    def _failure(self, cause: BaseException) -> SetupError:
        return SetupError(
            f"Cannot download the model {self.name} ({describe(cause)}). The first use needs the "
            "network and room on the disk; a model in a local folder needs no download."
        )


def find_source(source: str) -> LocalFolder | HubRepository:
    """A folder that exists wins over a repository of the same name."""
    if not isinstance(source, str) or not source.strip():
        raise ArgumentError(f"The model must be a repository or a folder, not {source!r}.")
    try:
        path = Path(source).expanduser()
        if path.is_dir():
            return LocalFolder(str(path.resolve()))
        if path.exists():
            raise ArgumentError(f"The model {source!r} is a file. Name the folder of config.json.")
    except (OSError, RuntimeError) as error:  # RuntimeError: ~name of an unknown user
        raise ArgumentError(f"Cannot open the model folder {source!r}: {error}") from error
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        return HubRepository(source)
    raise ArgumentError(
        f"The model folder {source!r} does not exist, and a repository is named owner/model."
    )
