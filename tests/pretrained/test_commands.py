"""predict, download and doctor."""

import json
import re

import pytest

from ptm_core.pretrained import files
from ptm_core.pretrained.registry import OPTIONAL
from ptm_core.pretrained.tiny import story_question
from ptm_core.text import hub

KETTLE = ["Maria boiled some water in the kettle.", "Then she poured it into a cup and made tea."]


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.download
def test_each_line_goes_to_the_model_of_its_language(run, real, tmp_path):
    models = [real("bert-zh").model, real("bert").model]
    file = tmp_path / "lines.jsonl"
    lines = ['{"text": "一年有十二个[MASK]。"}', "", '{"text": "The capital of France is [MASK]."}']
    file.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    status, output, _ = run("predict", "mlm", "--jsonl", file, "--json")
    found = records(output)
    assert (status, [r["model"] for r in found]) == (0, models)
    assert [r["slots"][0][0]["token"] for r in found] == ["月", "paris"]
    assert {r["provenance"] for r in found} == {"pretrained"}


@pytest.mark.download
def test_fitted_heads_say_what_they_are(run, real, monkeypatch):
    real("albert-sop"), real("bert-rtd")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    right, wrong = (
        records(run("predict", "sop", *p, "--json")[1])[0] for p in (KETTLE, KETTLE[::-1])
    )
    assert right["p"] > 0.5 > wrong["p"]
    assert right["provenance"] == "fitted-head"
    assert "fitted head · accuracy 0." in run("predict", "sop", " ".join(KETTLE))[1]
    text = "He opened the quickly and walked into the room."
    (found,) = records(run("predict", "rtd", text, "--model", "bert", "--json")[1])
    worst = max(found["tokens"], key=lambda token: token["p"])
    assert (found["provenance"], text[worst["start"] : worst["end"]]) == ("fitted-head", "quickly")


@pytest.mark.download
def test_the_stand_in_answers_where_electra_cannot_be_had(run, real, monkeypatch):
    real("bert-rtd")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cached = hub.cached
    monkeypatch.setattr(hub, "cached", lambda f: None if "electra" in f.repository else cached(f))
    status, output, _ = run("predict", "rtd", "Owls hunt.", "--json")
    assert (status, records(output)[0]["judge"]) == (0, "bert-rtd")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["cloze", "x"], "no task named"),
        (["mlm"], "either a text or --jsonl"),
        (["mlm", " "], "no text"),
        (["mlm", "No blank."], "Type [MASK]"),
        (["mlm", "a [MASK]", "b"], "takes one text"),
        (["mlm", "[MASK]" + "a" * 20_000], "limit is 20,000"),
        (["sop", "Rain fell."], "two sentences"),
        (["mlm", "a [MASK]", "--model", "bret"], "no judge named"),
        (["mlm", "a [MASK]", "--model", "a/b/c"], "not a name on the model hub"),
        (["mlm", "a [MASK]", "--model", ""], "no judge named"),
        (["mlm", "a [MASK]", "--model", "bert"], "HF_HUB_OFFLINE"),
        (["span", "a [MASK]"], "HF_HUB_OFFLINE"),
        (["rtd", "a [MASK]", "--model", "electra"], "never sees [MASK]"),
        (["rtd", "\u200b", "--model", "electra"], "no text"),
        (["nsp", "我来了。", "他走了。", "--model", "macbert"], "no head for next-sentence"),
        (["mlm", "--jsonl", "nowhere.jsonl"], "nowhere.jsonl"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run, no_models, arguments, said):
    status, output, error = run("predict", *arguments, "--json")
    assert (status, output) == (2, "")
    assert said in error
    assert len(error.splitlines()) <= 2


def test_a_task_with_no_judge_says_so_plainly(run, no_models):
    status, _, error = run("predict", "span", "我想喝[MASK]。")
    assert status == 2
    assert "No pretrained judge is available for span prediction in Chinese" in error


def test_a_task_with_no_pretrained_judge_falls_to_a_tiny_one_and_says_so(run, no_models):
    status, output, _ = run("predict", "next", "我想喝", "--json")
    (answer,) = records(output)
    assert (status, answer["provenance"]) == (0, "tiny")
    assert "喝" in answer["notes"][0]


def test_a_judge_that_answers_in_anothers_place_says_why(run, no_models):
    status, output, _ = run("predict", "mlm", "The [MASK] baked.", "--json")
    (answer,) = records(output)
    assert (status, answer["judge"]) == (0, "tiny-bert")
    assert "in place of BERT" in answer["notes"][-1]
    assert "HF_HUB_OFFLINE" in answer["notes"][-1]
    assert "in place of BERT" in run("predict", "mlm", "The [MASK] baked.")[1]
    assert "in place" not in run("predict", "mlm", "The [MASK] baked.", "--model", "tiny-bert")[1]


def test_a_pair_given_to_a_task_of_one_text_is_told_the_right_line(run, no_models, tmp_path):
    file = tmp_path / "lines.jsonl"
    file.write_text('{"a": "a [MASK]", "b": "b"}')
    status, _, error = run("predict", "mlm", "--jsonl", file)
    assert (status, 'such as {"text"' in error) == (2, True)


@pytest.mark.parametrize("line", ["{", "[]", '{"text": 3}', '{"a": "x"}', '{"text": "none"}'])
def test_a_bad_line_is_named_before_any_work(run, no_models, tmp_path, line):
    file = tmp_path / "lines.jsonl"
    file.write_text('{"text": "a [MASK]"}\n' + line)
    status, output, error = run("predict", "mlm", "--jsonl", file, "--json")
    assert (status, output, "Line 2" in error) == (2, "", True)


def test_download_falls_back_on_older_files_and_passes_over_optional_models(
    run, no_models, monkeypatch, tmp_path
):
    def download(wanted, progress, retry):
        if wanted.repository in OPTIONAL or "model.safetensors" in wanted.names:
            raise hub.HubError("text.hub.missing", name=wanted.repository, hub="a mirror")
        return tmp_path / wanted.names[-1]

    monkeypatch.setattr(hub, "download", download)
    assert files.download("owner/name").name == "pytorch_model.bin"
    status, output, _ = run("download", "--json")
    assert (status, sum(not record["ready"] for record in records(output))) == (0, 4)
    assert run("download", "electra")[0] == 2


def test_doctor_names_what_is_missing_and_the_remedy(run, no_models, tiny, monkeypatch):
    monkeypatch.setenv("PTM_LAB_JUDGES", f"mlm={tiny('BertForPreTraining', name='noise')[0]}")
    status, output, _ = run("doctor", "--probe", "--json")
    found = {record["name"]: record for record in records(output)}
    assert (status, found["torch"]["ready"], found["hub"]["ready"]) == (0, True, False)
    assert found["bert"]["remedy"] == "Run: ptm-lab download bert"
    assert "known-answer probe" in found["local-noise"]["detail"]


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("sop", "Tom missed the bus this morning. So he walked to school in the rain."),
        ("nsp", "妈妈先把米洗干净。然后她把米放进锅里煮。"),
        ("rtd", "Tom missed the bus this morning."),
        ("mlm", "Tom missed the [MASK] this morning."),
        ("next", "我想喝"),
    ],
)
def test_a_judge_that_cannot_read_gives_no_verdict_and_no_accuracy(run, no_models, task, text):
    status, output, _ = run("predict", task, text, "--json")
    (answer,) = records(output)
    assert (status, answer["reliable"], answer["held_out"]) == (0, False, None)
    assert answer.get("verdict") is None
    assert "stories" in answer["notes"][0]
    assert not re.search("%|accuracy", run("predict", task, text)[1])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_tiny_judge_is_reliable_on_a_story_and_says_what_it_was_measured_on(
    run, no_models, language
):
    (answer,) = records(run("predict", "sop", story_question(language).text, "--json")[1])
    assert (answer["reliable"], answer["verdict"]) == (True, "yes")
    assert answer["held_out_on"].startswith("stories")
