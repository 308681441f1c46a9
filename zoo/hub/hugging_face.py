"""Files from and to the Hugging Face Hub, through `huggingface_hub`, so that its logins and settings apply."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperationAdd, HfApi, get_hf_file_metadata, get_token, hf_hub_download, hf_hub_url

from zoo.errors import ZooError
from zoo.hub.folder import FILES
from zoo.hub.transfer import check_address, failure, public, too_large

LOGIN = "run `hf auth login`, or set HF_TOKEN"
HINTS = {
    401: f"The repository is private or does not exist, or the token is not valid. Check its name, or {LOGIN}. "
    "No token is sent while HF_HUB_DISABLE_IMPLICIT_TOKEN is set.",
    403: "Your token may not read this repository. If it is gated, ask for access on its page.",
}


class Revision:
    """The files of one commit: a branch stays where the first download found it."""

    def __init__(self, repo: str, revision: str, is_pinned: bool) -> None:
        self._repo, self._revision, self._is_pinned = repo, revision, is_pinned

    def download(self, name: str, file: Path) -> None:
        url = hf_hub_url(self._repo, name, revision=self._revision)
        check_address(url, self._is_pinned)
        with _download_errors(url):
            found = get_hf_file_metadata(url)
        if found.commit_hash is None or found.size is None:
            raise ZooError(f"{public(url)} does not answer as the Hub does. Check HF_ENDPOINT and your proxy.")
        check_address(found.location, self._is_pinned, came_from=url)
        if found.size > FILES[name]:
            raise too_large(url, FILES[name])
        self._revision = found.commit_hash
        file.parent.mkdir(parents=True, exist_ok=True)
        # Not through the library's own cache: only a verified model is kept, and only once.
        with TemporaryDirectory(dir=file.parent) as scratch:
            with _download_errors(url):
                path = hf_hub_download(self._repo, name, revision=self._revision, local_dir=scratch, cache_dir=scratch)
            Path(path).replace(file)


def check_upload(repo: str, private: bool) -> None:
    """The Hub ignores `private` for a repository that exists, so a public one must be asked for as such."""
    if repo.count("/") != 1 or "@" in repo:
        raise ZooError(f"repo is written user/name, not {repo!r}.")
    if (token := get_token()) is None:
        raise ZooError(f"An upload needs a Hugging Face token: {LOGIN}.")
    with _upload_errors(repo):
        hub = HfApi(token=token)
        is_exposed = private and hub.repo_exists(repo) and not hub.repo_info(repo).private
    if is_exposed:
        raise ZooError(
            f"{repo} exists and is public, and a model shows its city's demand and tariff. Nothing was uploaded. "
            "Choose another repo, make this one private, or add private=false."
        )


def upload(folder: Path, repo: str, private: bool) -> None:
    """One commit, so that nobody downloads half of a new version."""
    files = [CommitOperationAdd(name, folder / name) for name in FILES if (folder / name).is_file()]
    with _upload_errors(repo):
        hub = HfApi(token=get_token())
        hub.create_repo(repo, private=private, exist_ok=True)
        hub.create_commit(repo, files, commit_message="Publish the model")


@contextmanager
def _download_errors(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # its HTTP library, and so the errors' classes, differ between releases
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = _one_line(error).rstrip(".") if status is None else f"HTTP {status}"
        message = f"Could not download {public(url)} ({cause}). {HINTS.get(status or 0, '')}"
        raise failure(status)(message.strip()) from error


@contextmanager
def _upload_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # as above
        raise ZooError(f"Could not upload to {repo}: {_one_line(error)}") from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
