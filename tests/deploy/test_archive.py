"""The files in format1/ were written by the first release. Never write them again."""

import json
import tracemalloc
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from impacts import textbook
from spallbench import diagnose
from spallbench.deploy.bundles.archive import packed, read_bundle
from spallbench.deploy.bundles.predictor import Predictor
from spallbench.dsp.kinematics import SKF_6205, Kinematics
from spallbench.errors import InputError

FORMAT1 = Path(__file__).with_name("format1")
NETWORK = FORMAT1 / "ae.spall"


def scores_of(path):
    predictor = Predictor.load(path)
    window = textbook("outer", fs=12_000)[None, None, : predictor.manifest.window]
    kinematics = Kinematics.constant(1, [predictor.manifest.fs / 480], [SKF_6205])
    return predictor(window, kinematics).scores[0]


def rewritten(path, change):
    with ZipFile(NETWORK) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("model", ["ae", "envelope", "order_net", "smm"])
def test_a_bundle_of_format_1_still_predicts_the_same(model):
    then = json.loads((FORMAT1 / "scores.json").read_text())[model]
    assert scores_of(FORMAT1 / f"{model}.spall") == pytest.approx(then, rel=0.01, abs=0.01)


def test_any_damage_is_an_error_or_changes_nothing(tmp_path):
    content, path, refused = NETWORK.read_bytes(), tmp_path / "b.spall", 0
    for place in range(0, len(content), len(content) // 150):
        flipped = content[:place] + bytes([content[place] ^ 0x10]) + content[place + 1 :]
        for damaged in (flipped, content[:place]):
            path.write_bytes(damaged)
            try:
                assert packed(read_bundle(path)) == packed(read_bundle(NETWORK))
            except InputError as error:
                refused += "not a bundle" in str(error)
    assert refused > 250


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda members: members.pop("model.onnx"), "model.onnx is missing or was changed"),
        (lambda members: members.pop("bundle.json"), "it lacks bundle.json"),
        (lambda members: members.update({"arrays/spectrum.axes.npy": b""}), "was changed"),
        (lambda members: members.update({"bundle.json": b'{"format": 99}'}), "Upgrade"),
    ],
)
def test_an_edited_or_newer_bundle_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        diagnose(textbook(), fs=16_000, model=rewritten(tmp_path / "b.spall", change))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, "is a ZIP archive but not a bundle"),
        ({"bundle.json": "[1]"}, "its bundle.json is missing or was changed"),
        ({"bundle.json": '{"name": "an app"}'}, "its bundle.json does not describe a model"),
    ],
)
def test_a_wrong_archive_is_refused_without_unpacking_it(tmp_path, members, message):
    with ZipFile(path := tmp_path / "photos.zip", "w", ZIP_DEFLATED) as archive:
        for name, content in {"film.bin": bytes(40_000_000), **members}.items():
            archive.writestr(name, content)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_bundle(path)
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_a_bundle_cannot_name_code_to_import(tmp_path):
    bundle = read_bundle(FORMAT1 / "smm.spall")
    head = bundle.manifest.head.model_copy(update={"kind": "machine"})
    manifest = bundle.manifest.model_copy(update={"head": head})
    (path := tmp_path / "b.spall").write_bytes(packed(bundle._replace(manifest=manifest)))
    with pytest.raises(InputError, match="needs machine"):
        Predictor.load(path)
