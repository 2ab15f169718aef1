"""Downloads, against a small hub of our own on this machine."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ptm_core.errors import LabError
from ptm_core.pretrained import files
from ptm_core.serving import downloads, health
from ptm_core.text import get_tokenizer, hub, read, tokenizer_ready
from tests.text.mock_hub import COMMIT, CONTENT, Socks, mock_hub, serving

TOTAL = sum(map(len, CONTENT.values()))
FILES = hub.Files("lab/model", tuple(CONTENT))
BLOCK = 2**16


@pytest.fixture
def server(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "TRANSFORMERS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "nothing.invalid")  # nor the proxy of the system's settings
    monkeypatch.setattr(hub, "_failures", {})
    with mock_hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        yield server


@pytest.fixture
def proxy(server, monkeypatch):
    with serving(Socks, hub=server.server_address) as proxy:
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.server_port}")
        yield proxy


def held(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def failure(action, *args, **kwargs):
    with pytest.raises(hub.HubError) as raised:
        action(*args, **kwargs)
    return raised.value


def reason(action, *args, **kwargs):
    return failure(action, *args, **kwargs).reason


def sent(server, header):
    return {headers[header] for *_, headers in server.requests}


def downloaders(parent=None):
    found = psutil.Process(parent).children()
    return [p for p in found if p.status() != "zombie" and "hub_process" in " ".join(p.cmdline())]


def test_download_reports_progress_and_is_then_cached(server):
    from huggingface_hub import try_to_load_from_cache

    assert hub.cached(FILES) is None and not server.requests
    assert hub.size(FILES) == TOTAL
    seen = []
    folder = hub.download(FILES, lambda *progress: seen.append(progress))
    assert held(folder) == CONTENT
    assert seen == sorted(seen) and seen[-1] == (TOTAL, TOTAL)
    assert not any("torch" in agent for agent in sent(server, "User-Agent"))
    server.requests.clear()
    assert hub.download(FILES) == hub.cached(FILES) == folder and hub.size(FILES) == 0
    assert not server.requests
    theirs = try_to_load_from_cache("lab/model", "vocab.txt", cache_dir=hub.cache_folder())
    assert theirs == str(folder / "vocab.txt")


@pytest.mark.parametrize("fault", ["stored-elsewhere", "renamed", "no-length"])
def test_redirects_and_answers_without_a_length(server, fault):
    server.fault = fault
    assert hub.size(FILES) == (0 if fault == "no-length" else TOTAL)
    assert held(hub.download(FILES)) == CONTENT


def test_a_slow_hub_fails_only_the_preview(server, monkeypatch):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "60")
    monkeypatch.setattr(hub, "PREVIEW_SECONDS", 0.3)
    monkeypatch.setattr(hub, "SILENCE_SECONDS", 0)
    server.fault, server.delay = "slow", 5
    assert reason(hub.size, FILES) == "slow"
    server.requests.clear()
    assert held(hub.download(FILES)) == CONTENT


@pytest.mark.parametrize("limited", [{"HEAD": 1}, {"HEAD": 4}, {"GET": 1}])
def test_a_rate_limit_is_waited_out_however_long(server, monkeypatch, limited):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "2")
    monkeypatch.setattr(hub, "SILENCE_SECONDS", 0)  # less than the wait that the hub asks for
    server.limited = dict(limited)
    assert held(hub.download(FILES)) == CONTENT
    assert not any(server.limited.values())


def test_a_silent_hub_is_left_and_its_failure_remembered(server, monkeypatch):
    server.fault, seen = "silent", []
    with monkeypatch.context() as hurried:
        hurried.setenv("HF_HUB_ETAG_TIMEOUT", "1")
        hurried.setattr(hub, "SILENCE_SECONDS", 0)
        assert reason(hub.download, FILES, lambda *progress: seen.append(progress)) == "unreachable"
    assert set(seen) == {(0, 0)}  # a page hears from it meanwhile, and so can move on
    assert not downloaders()
    server.fault = None
    assert reason(hub.download, FILES) == "unreachable"
    assert held(hub.download(FILES, retry=True)) == CONTENT


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ("gated", "is gated"),
        ("bad-token", "refuses your access token"),
        ("unknown", "Check the name"),
        ("portal", "sign-in page"),
    ],
)
def test_a_refusal_names_its_cause(server, fault, says):
    server.fault = fault
    assert says in str(failure(hub.download, FILES))


def test_a_failed_preview_does_not_stop_the_download(server):
    server.fault = "busy"
    assert reason(hub.size, FILES) == "busy"
    server.fault = None
    assert held(hub.download(FILES)) == CONTENT


@pytest.mark.parametrize("fault", ["silent", "busy"])
def test_a_page_still_offers_a_model_whose_size_it_could_not_learn(
    server, monkeypatch, open_page, fault
):
    monkeypatch.setenv("PTM_LAB_DOWNLOADS", "1")
    monkeypatch.setattr(hub, "PREVIEW_SECONDS", 0.3 if fault == "silent" else 60)
    monkeypatch.setattr(downloads, "_downloads", {})
    server.content = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": b"w"}
    server.fault = fault
    app = open_page("/predict?view=independence")
    (transfer,) = downloads._downloads.values()
    transfer.wait(60)
    assert "Download (size not known yet)" in [button.label for button in app.run().button]
    server.fault, server.commit = None, hub.REVISIONS[transfer.model]
    transfer.download()
    transfer.wait(60)
    assert (transfer.fault, transfer.done, transfer.total) == (None, 5, 5)


def test_no_network_is_said_without_the_mirrors_password(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://me:secret@127.0.0.1:{server.server_port}")
    server.shutdown()
    server.server_close()
    error = failure(hub.download, FILES)
    assert error.reason == "unreachable" and "secret" not in str(error)


def test_offline_asks_nothing(server, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert reason(hub.download, FILES) == reason(hub.size, FILES) == "offline"
    assert not server.requests


def test_a_socks_proxy_carries_the_download(server, proxy):
    assert held(hub.download(FILES)) == CONTENT
    assert len(proxy.requests) == len(server.requests) > 0


@pytest.mark.parametrize("fault", ["refuses", "is not running", "is misspelt"])
def test_a_proxys_fault_is_named_as_such(server, proxy, monkeypatch, fault):
    proxy.fault = fault
    if fault == "is not running":
        proxy.shutdown()
        proxy.server_close()
    if fault == "is misspelt":
        monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{proxy.server_port}")
    assert reason(hub.download, FILES) == "proxy"
    assert "proxy did not reach" in str(health._network().detail)
    assert not server.requests


@pytest.mark.parametrize(("disabled", "expected"), [("0", "Bearer hf_mock"), ("1", None)])
def test_the_token_is_sent_unless_the_user_says_not(server, monkeypatch, disabled, expected):
    monkeypatch.setenv("HF_TOKEN", "hf_mock")
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", disabled)
    hub.download(FILES)
    assert sent(server, "Authorization") == {expected}


@pytest.mark.parametrize("fault", [None, "no-ranges"])
def test_a_broken_connection_is_taken_up_where_it_broke(server, fault):
    server.fault, server.cuts = fault, [2 * BLOCK]
    assert held(hub.download(FILES)) == CONTENT
    assert f"bytes={2 * BLOCK}-" in sent(server, "Range")


def test_a_cancelled_download_ends_unseen_and_is_resumed(server):
    def cancel(done, total):
        if done == 2 * BLOCK:
            raise KeyboardInterrupt

    server.fault, server.cuts = "stalled", [2 * BLOCK]
    with pytest.raises(KeyboardInterrupt):
        hub.download(FILES, cancel)
    assert not downloaders()
    assert hub.cached(hub.Files("lab/model", ("weights.bin",), COMMIT)) is None
    assert held(hub.download(FILES)) == CONTENT
    assert sent(server, "Range") == {None, f"bytes={2 * BLOCK}-"}


def test_a_download_ends_with_the_program_that_began_it(server):
    server.fault = "silent"
    code = "from ptm_core.text import hub; hub.download(hub.Files('lab/model', ('vocab.txt',)))"
    with subprocess.Popen([sys.executable, "-c", code]) as program:
        while not server.requests and program.poll() is None:
            time.sleep(0.05)
        (child,) = downloaders(program.pid)
        program.kill()
    deadline = time.monotonic() + 10
    with contextlib.suppress(psutil.NoSuchProcess):
        while child.status() != "zombie":
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_garbled_bytes_are_thrown_away(server):
    server.fault = "garbled"
    assert reason(hub.download, FILES) == "interrupted"
    server.fault = None
    assert held(hub.download(FILES, retry=True)) == CONTENT


@pytest.mark.parametrize("pinned", [hub.REVISIONS, hub.UNTRIED_REVISIONS])
def test_a_pinned_commit_is_asked_for(server, pinned):
    repository, server.commit = next(iter(pinned.items()))
    assert hub.download(hub.Files(repository, FILES.names)).name == server.commit
    assert all(f"/resolve/{server.commit}/" in path for _, path, _ in server.requests)


@pytest.mark.parametrize("model", ["lab/model", "hfl/chinese-macbert-base", "google-t5/t5-small"])
def test_models_that_the_first_release_fetched_are_found(server, model):
    """It wrote plain files into the snapshot, and a reference for what it had not pinned."""
    home = hub.cache_folder() / f"models--{model.replace('/', '--')}"
    (folder := home / "snapshots" / hub.REVISIONS.get(model, COMMIT)).mkdir(parents=True)
    for name in ("config.json", "vocab.txt", "pytorch_model.bin"):
        (folder / name).touch()
    if model not in hub.REVISIONS:
        (home / "refs").mkdir()
        (home / "refs" / "main").write_text(COMMIT)
    assert files.download(model) == folder and not server.requests


def test_an_older_repository_is_fetched_and_can_be_carried(server, monkeypatch, tmp_path):
    server.content = {"config.json": b"{}", "vocab.txt": b"owl", "pytorch_model.bin": b"weights"}
    transfer = downloads.Download("lab/model")
    for begin in (transfer.measure, transfer.download):
        begin()
        transfer.wait(60)
        assert (transfer.fault, transfer.total) == (None, 12)
    on_disk = [file for file in hub.cache_folder().glob("models--*/**/*") if file.is_file()]
    assert len(on_disk) == 4 and not any(file.is_symlink() for file in on_disk)  # with refs/main
    shutil.copytree(hub.cache_folder(), tmp_path / "stick" / "hub")
    shutil.rmtree(hub.cache_folder())
    monkeypatch.setenv("HF_HOME", str(tmp_path / "stick"))
    assert held(files.folder_of("lab/model")) == server.content


def test_many_visitors_fetch_each_file_once(server):
    with ThreadPoolExecutor(4) as pool:
        assert all(held(folder) == CONTENT for folder in pool.map(hub.download, [FILES] * 4))
    assert [method for method, *_ in server.requests].count("GET") == len(CONTENT)


def test_a_cache_that_cannot_be_written(server):
    hub.cache_folder().write_text("a file, not a folder")
    assert reason(hub.download, FILES) == "disk"


def test_tokenizers_download_only_when_allowed(server):
    with pytest.raises(LabError, match="has not been downloaded"):
        get_tokenizer("lab/model", download=False)
    assert not tokenizer_ready("lab/model") and not server.requests
    assert read("Owl", "lab/model").tokens == ["owl"]
    assert tokenizer_ready("lab/model")
    assert reason(hub.download, hub.Files("lab/model", ("absent",))) == "missing"


@pytest.mark.parametrize(("name", "says"), [("bret", "bert"), ("../a b", "not a name"), ("", "t5")])
def test_a_bad_name_needs_no_network(server, name, says):
    with pytest.raises(LabError, match=says):
        get_tokenizer(name)
    assert not server.requests
