import hashlib
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import zoo
from tests.hub.weights import described, is_model_of
from zoo.hub.archive import pack
from zoo.hub.folder import FILES
from zoo.hub.loading import model_folder
from zoo.hub.transfer import check_address


@pytest.fixture
def zipped(saved, tmp_path):
    for number, folder in enumerate(saved):
        pack(folder, tmp_path / f"{number}.zip")
    return [(tmp_path / f"{number}.zip").read_bytes() for number in range(2)]


def test_https_needs_a_trusted_certificate_and_never_falls_to_http(start_server, saved, zipped, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    secure, plain = start_server(tls), start_server()
    secure.files = {"/a.zip": zipped[0], "/b.zip": lambda reply: reply.answer(302, b"", location=f"{plain.url}/b.zip")}
    with pytest.raises(zoo.ZooError, match="certificate"):
        zoo.load(f"{secure.url}/a.zip")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert is_model_of(zoo.load(f"{secure.url}/a.zip"), saved[0])
    with pytest.raises(zoo.ZooError, match="not an https address"):
        zoo.load(f"{secure.url}/b.zip")
    assert not plain.asked


def test_plain_http_to_another_machine_needs_a_hash():
    check_address("http://models.invalid/a.zip", is_pinned=True)
    with pytest.raises(zoo.ZooError, match=r"^http://models\.invalid/a\.zip is not an https address"):
        check_address("http://me:secret@models.invalid/a.zip?key=secret", is_pinned=False)


def test_an_address_is_downloaded_once_unless_refreshed(server, saved, zipped):
    server.files["/a.zip"], url = zipped[0], f"{server.url}/a.zip"
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(model_folder, [url] * 4))) == 1
    server.files["/a.zip"] = zipped[1]
    assert is_model_of(zoo.load(url), saved[0]) and len(server.asked) == 1
    assert is_model_of(zoo.load(url, refresh=True), saved[1]) and is_model_of(zoo.load(url), saved[1])


def test_a_damaged_cache_is_downloaded_again(server, saved):
    server.host(saved[0], "/mine")
    (model_folder(f"{server.url}/mine/") / "weights.safetensors").write_bytes(b"damaged")
    assert is_model_of(zoo.load(f"{server.url}/mine/"), saved[0])


def test_a_hash_admits_only_its_own_model(server, saved, zipped):
    server.files["/a.zip"] = zipped[0]
    server.host(saved[0], "/mine")
    assert is_model_of(zoo.load(f"{server.url}/a.zip", sha256=hashlib.sha256(zipped[0]).hexdigest()), saved[0])
    for url in (f"{server.url}/a.zip", f"{server.url}/mine/model.json"):
        assert is_model_of(zoo.load(url, sha256=described(saved[0])["sha256"]), saved[0])
        with pytest.raises(zoo.ZooError, match="not the model asked for"):
            zoo.load(url, sha256=described(saved[1])["sha256"])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "HTTP 404"),
        (b"<html>Sign in</html>", "cut short or altered"),
        (lambda reply: reply.answer(200, b"start", **{"content-length": 100}), "cut short"),
        (lambda reply: reply.answer(200, b"", **{"content-length": 2**40}), "over the limit"),
        (lambda reply: reply.answer(200, bytes(60_000), **{"content-length": None}), "over the limit"),
    ],
)
def test_a_failed_download_leaves_nothing_behind(server, saved, tmp_path, monkeypatch, reply, message):
    monkeypatch.setitem(FILES, "weights.safetensors", 50_000)
    server.host(saved[0], "/mine")
    server.files["/mine/weights.safetensors"] = reply
    with pytest.raises(zoo.ZooError, match=f"{server.url}/mine/.*{message}"):
        zoo.load(f"{server.url}/mine/")
    assert not list((tmp_path / "cache").rglob("*.*"))


def test_the_hub_gives_the_revision_asked_for(hub, saved):
    hub.host(saved[0], "/me/mine/resolve/main")
    hub.host(saved[1], "/me/mine/resolve/refs/pr/1")
    assert is_model_of(zoo.load("hf://me/mine"), saved[0])
    assert is_model_of(zoo.load("hf://me/mine@refs/pr/1"), saved[1])
    assert is_model_of(zoo.load("hf://me/mine", revision="refs/pr/1"), saved[1])
    for address, message in (("hf://me/mine@v9", "HTTP 404"), ("hf://mine", "hf://user/repo")):
        with pytest.raises(zoo.ZooError, match=message):
            zoo.load(address)


def test_a_branch_is_followed_and_its_cache_outlasts_the_hub(hub, saved):
    hub.host(saved[0], "/me/mine/resolve/main")
    zoo.load("hf://me/mine")
    hub.asked.clear()
    zoo.load("hf://me/mine")
    assert {path.rpartition("/")[2] for path, _ in hub.asked} == {"model.json"}
    hub.host(saved[1], "/me/mine/resolve/main")
    assert is_model_of(zoo.load("hf://me/mine"), saved[1])
    hub.files["/me/mine/resolve/main/model.json"] = lambda reply: reply.answer(503, b"")
    assert is_model_of(zoo.load("hf://me/mine"), saved[1])


def test_a_commit_is_asked_for_once(hub, saved):
    hub.host(saved[0], f"/me/mine/resolve/{'a' * 40}")
    zoo.load(f"hf://me/mine@{'a' * 40}")
    hub.files.clear()
    assert is_model_of(zoo.load(f"hf://me/mine@{'a' * 40}"), saved[0])


def test_the_token_goes_to_the_hub_alone(hub, start_server, saved):
    store = start_server()
    store.host(saved[0], "/store")
    hub.host(saved[0], "/me/mine/resolve/main")
    moved = f"{store.url}/store/weights.safetensors"
    linked = {"location": moved, "x-linked-size": (saved[0] / "weights.safetensors").stat().st_size}
    hub.files["/me/mine/resolve/main/weights.safetensors"] = lambda reply: reply.answer(302, b"", **linked)
    zoo.load("hf://me/mine")
    zoo.load(f"{store.url}/store/")
    assert {token for _, token in hub.asked} == {"Bearer made-up"}
    assert {token for _, token in store.asked} == {None}


def test_no_token_is_sent_if_the_user_forbids_it(hub, saved, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    hub.host(saved[0], "/me/mine/resolve/main")
    assert is_model_of(zoo.load("hf://me/mine"), saved[0]) and {token for _, token in hub.asked} == {None}


@pytest.mark.parametrize(
    ("status", "hint"), [(401, "private or does not exist.*hf auth login"), (403, "ask for access")]
)
def test_a_refusal_says_what_to_do_and_no_cache_hides_it(hub, saved, status, hint):
    hub.host(saved[0], "/me/mine/resolve/main")
    zoo.load("hf://me/mine")
    hub.files["/me/mine/resolve/main/model.json"] = lambda reply: reply.answer(status, b"")
    with pytest.raises(zoo.ZooError, match=f"HTTP {status}.*{hint}"):
        zoo.load("hf://me/mine")


def test_offline_only_the_cache_answers(hub, saved, monkeypatch):
    hub.host(saved[0], "/me/mine/resolve/main")
    zoo.load("hf://me/mine")
    hub.asked.clear()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert is_model_of(zoo.load("hf://me/mine"), saved[0])
    with pytest.raises(zoo.ZooError, match="HF_HUB_OFFLINE"):
        zoo.load("hf://me/other")
    assert not hub.asked


@pytest.mark.parametrize(
    ("weights", "message"),
    [(b"other", "cut short or altered"), (bytes(60_000), "over the limit")],
    ids=["altered", "large"],
)
def test_a_faulty_model_on_the_hub_leaves_nothing_behind(hub, saved, tmp_path, monkeypatch, weights, message):
    monkeypatch.setitem(FILES, "weights.safetensors", 50_000)
    hub.host(saved[0], "/me/mine/resolve/main")
    methods = []
    hub.files["/me/mine/resolve/main/weights.safetensors"] = lambda reply: (
        methods.append(reply.command) or reply.answer(200, weights)
    )
    with pytest.raises(zoo.ZooError, match=message):
        zoo.load("hf://me/mine")
    assert not list((tmp_path / "cache").rglob("*.*")) and ("GET" in methods) == (len(weights) < 50_000)


def test_a_branch_that_moves_during_a_download_gives_one_whole_model(hub, saved):
    def move_on(reply):
        hub.host(saved[1], "/me/mine/resolve/main")
        reply.answer(200, (saved[0] / "model.json").read_bytes())

    hub.host(saved[0], "/me/mine/resolve/main")
    hub.files["/me/mine/resolve/main/model.json"] = move_on
    assert is_model_of(zoo.load("hf://me/mine"), saved[0])
