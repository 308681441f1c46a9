"""Downloads, from a server on the loopback address."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from zoo.errors import ZooError
from zoo.trips import download, download_neuradp, download_tlc, read_trips

JULY = "/yellow_tripdata_2024-07.parquet"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(403 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"") + self.server.bytes_withheld))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.bytes_withheld = {}, [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(download, "TLC_URL", server.url)
        monkeypatch.setattr(download, "NEURADP_URL", server.url)
        monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def cached(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_a_month_is_downloaded_once_with_a_progress_bar(server, trips_at, capsys):
    server.files[JULY] = trips_at(["2024-07-01 08:00"]).to_parquet()
    path = download_tlc("yellow", "2024-07")
    assert "100%" in capsys.readouterr().err
    assert download_tlc("yellow", "2024-07") == path and server.requests == [JULY]
    path.write_bytes(b"damaged since")
    assert len(read_trips(download_tlc("yellow", "2024-07"))) == 1


@pytest.mark.parametrize("fault", ["error page", "cut off", "connection lost", "not published"])
def test_a_failed_download_is_never_cached(server, trips_at, tmp_path, fault):
    whole = trips_at(["2024-07-01 08:00"]).to_parquet()
    bodies = {"error page": b"<html>Sign in</html>", "cut off": whole[:-9], "connection lost": whole[:-9]}
    server.files[JULY], server.bytes_withheld = bodies.get(fault), 9 * (fault == "connection lost")
    with pytest.raises(ZooError, match=rf"{server.url}{JULY}.*data\.path") as refusal:
        download_tlc("yellow", "2024-07")
    assert ("not be published yet" in str(refusal.value)) == (fault == "not published")
    assert cached(tmp_path) == []


def test_without_a_connection_the_message_gives_the_address(server):
    server.shutdown()
    server.socket.close()
    with pytest.raises(ZooError, match=rf"{server.url}/zone_latlong\.csv \(no connection.*data\.path=FOLDER"):
        download_neuradp()


@pytest.mark.parametrize(("kind", "month"), [("red", "2024-07"), ("yellow", "2024-13"), ("yellow", "../2024-07")])
def test_bad_kind_or_month_asks_nothing(server, kind, month):
    with pytest.raises(ZooError, match=r"data\.(kind|month)"):
        download_tlc(kind, month)
    assert server.requests == []


def test_neuradp_files_are_checked_against_their_hashes(server, monkeypatch, tmp_path):
    files = {"zone_latlong.csv": b"0,-73.99,40.75\n", "files_60sec/test_flow_5000_1.txt": b"1440\nFlows:0-0\n0,0,3.0\n"}
    monkeypatch.setattr(download, "NEURADP_SHA256", {n: hashlib.sha256(body).hexdigest() for n, body in files.items()})
    server.files = {f"/{name}": body.replace(b"3.0", b"4.0") for name, body in files.items()}
    with pytest.raises(ZooError, match="not kept"):
        download_neuradp()
    assert cached(tmp_path) == ["zone_latlong.csv"]
    server.files = {f"/{name}": body for name, body in files.items()}
    assert len(read_trips(download_neuradp())) == 3
    assert server.requests.count("/zone_latlong.csv") == 1
