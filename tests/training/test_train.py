import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from sklearn.svm import SVC

from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch.fusion.supervector import Svm
from floorwatch_training import descent, fit, losses, pairs, train
from floorwatch_training.augment import through_floor
from floorwatch_training.cli import main
from floorwatch_training.corpus import read_corpus
from floorwatch_training.evaluation.splits import Split
from floorwatch_training.examples import as_recorded
from floorwatch_training.network import Autoencoder
from floorwatch_training.recipe import Loss, load_recipe
from floorwatch_training.study.methods import paper_recipe
from floorwatch_training.train import learn
from tests.support import sounds


def run(*arguments):
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def examples(corpus_folder):
    return as_recorded(read_corpus(corpus_folder).clips, load_recipe("paper").front_end)


@pytest.mark.parametrize("strategy", pairs.SETS)
def test_each_strategy_draws_its_own_sets_in_balance(examples, strategy):
    batch = pairs.Batches(examples, paper_recipe(512, strategy)).draw(np.random.default_rng(0))
    assert set(batch.sets) == set(pairs.SETS[strategy])
    assert batch.alike.mean() == pytest.approx(0.5, abs=0.07)
    assert examples.is_fall[batch.examples].any() == (strategy != "NO-PAIRS")


def test_unlike_pairs_count_only_inside_the_margin():
    sets = np.array([pairs.P_F, pairs.N_O, pairs.N_F])
    batch = pairs.Batch(np.arange(4), np.array([0, 0, 1, 2]), np.zeros(3, int), np.arange(1, 4), sets)
    loss = losses.contrastive(torch.tensor([[0.0], [2], [0.25], [5]]), batch, Loss(margin=1))
    assert loss.item() == pytest.approx((2**2 / 2 + 0.75**2 / 2) / 3)


def test_the_autoencoder_takes_any_length_and_every_term_trains_it(examples):
    recipe = paper_recipe(16)
    network, batch = (
        Autoencoder(recipe.network, recipe.front_end),
        pairs.Batches(examples, recipe).draw(np.random.default_rng(0)),
    )
    assert network.encoder(torch.zeros(1, 33, 40)).shape == network.encoder(torch.zeros(1, 250, 40)).shape
    log_mels, falls = (
        torch.tensor(examples.log_mels[batch.examples]).float(),
        torch.tensor(examples.is_fall[batch.examples]),
    )
    for term in ("latent", "reconstruction", "consistency"):
        network.zero_grad()
        weights = Loss(**{"latent": 0, "reconstruction": 0, "consistency": 0, term: 1})
        losses.total_loss(network, log_mels, falls, batch, weights).backward()
        assert any(weight.grad is not None and weight.grad.any() for weight in network.decoder.parameters()) == (
            term != "latent"
        )
        assert any(weight.grad.any() for weight in network.encoder.parameters())


def test_the_papers_bank_and_rule(corpus_folder):
    trained = learn([read_corpus(corpus_folder)], paper_recipe(16))
    assert [trained.bank.labels.count(label) for label in ("fall", "tap", "beep")] == [2, 2, 2]
    assert (trained.rule.kind, trained.rule.k, trained.rule.threshold) == ("vote", 2, 0.5)
    assert trained.examples.is_fall.sum() == 10


def test_a_resumed_run_ends_where_an_unbroken_one_does(corpus_folder, examples, tmp_path, monkeypatch):
    recipe = load_recipe(str(corpus_folder / "tiny.toml"))
    unbroken, rate = fit.fit_encoder(examples, recipe), descent._learning_rate
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(descent, "CHECKPOINT_EVERY_S", 0)
        patch.setattr(descent, "_learning_rate", lambda schedule, step: rate(schedule, step) / (step < 20))
        fit.fit_encoder(examples, recipe, tmp_path / "checkpoint")
    assert torch.load(tmp_path / "checkpoint/encoder.pt")["steps"] == 20
    resumed = fit.fit_encoder(examples, recipe, tmp_path / "checkpoint")
    assert np.array_equal(fit.embed(resumed, examples.log_mels), fit.embed(unbroken, examples.log_mels))


def test_a_recipe_holds_only_what_differs_from_the_default(tmp_path):
    (tmp_path / "mine.toml").write_text("judge = false\n[schedule]\nsteps = 7\n[data.imitations]\ntalk = 0\n")
    mine, default = load_recipe(str(tmp_path / "mine.toml")), load_recipe("default")
    assert (mine.judge, mine.schedule.steps, mine.data.imitations.talk) == (None, 7, 0)
    assert (mine.network, mine.schedule.batch) == (default.network, default.schedule.batch)
    assert mine.data.imitations.music == default.data.imitations.music > 0
    (tmp_path / "mine.toml").write_text("[schedule]\nstep = 7\n")
    with pytest.raises(FloorwatchError, match=r"schedule\.step: unknown key"):
        load_recipe(str(tmp_path / "mine.toml"))


def test_a_saved_model_is_taken_up_until_its_code_changes(corpus_folder, tmp_path, monkeypatch):
    splits, recipe, trained = [Split("one", (read_corpus(corpus_folder),))], paper_recipe(16), []
    train.train_splits(splits, recipe, tmp_path)
    monkeypatch.setattr(train, "_train", lambda *job: trained.append(job))
    train.train_splits(splits, recipe, tmp_path)
    assert not trained
    monkeypatch.setattr(train, "MODEL_CODE", train.MODEL_CODE[1:])
    train.train_splits(splits, recipe, tmp_path)
    assert len(trained) == 1


def test_a_floor_sensors_colour_dulls_only_its_share():
    white = np.zeros((200, 3, 40), np.float16)
    coloured = through_floor(white, load_recipe("paper").front_end, 0.25, np.random.default_rng(0))
    assert not white.any() and not coloured.max(axis=(1, 2)).any()
    assert 30 < np.count_nonzero(coloured[:, 0, -1] < -9) == np.count_nonzero(coloured.any(axis=(1, 2))) < 70


def test_the_boxs_svm_agrees_with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(60, 5))
    theirs = SVC(gamma=0.3).fit(points, points[:, 0] > 0)
    ours = Svm(theirs.support_vectors_, theirs.dual_coef_[0], theirs.intercept_[0], 0.3)
    assert [ours.decide(point) for point in points] == pytest.approx(theirs.decision_function(points))


def test_a_model_trained_with_an_enrolment_runs_on_the_box(cli, corpus_folder, tmp_path):
    file = sounds.write(tmp_path / "day.wav", sounds.scene(30, falls=[5, 20]))
    cli("enroll", "fall", file, "--state-dir", tmp_path)
    cli("enroll", "export", tmp_path / "room.zip", "--state-dir", tmp_path)
    out, recipe = tmp_path / "model", corpus_folder / "tiny.toml"
    run(
        "train",
        corpus_folder,
        "--recipe",
        recipe,
        "--out",
        out,
        "--work",
        tmp_path,
        "--enrolment",
        tmp_path / "room.zip",
    )
    assert json.loads((out / "manifest.json").read_text())["made_from"]["data"]["clips"]["enrolled"] == 1
    assert str(sounds.REPO).encode() not in (out / "encoder.onnx").read_bytes()
    assert len(cli("replay", "--json", file, "--model", out, "--state-dir", tmp_path).rows) == 2

    (tmp_path / "falls.csv").write_text("path;offset_s\nday.wav;5,5\nday.wav;12\n")
    report = run("evaluate", "--recordings", file, "--falls", tmp_path / "falls.csv", "--model", out)
    assert "falls found: 1/2" in report
    assert "2880.0 a day" in report


def test_evaluate_search_and_study(corpus_folder, tmp_path):
    corpus, recipe = corpus_folder / "list.csv", corpus_folder / "tiny.toml"
    run("evaluate", corpus, "--recipe", recipe, "--work", tmp_path)
    results = json.loads((tmp_path / "evaluation.json").read_text())
    overall, default = results["cases"][0], results["curve"][2]
    assert (overall["found"]["of"], overall["false_alarms"]["of"], default["people"]["of"]) == (12, 24, 6)
    assert default["people"]["count"] == 6  # nine in ten were asked for
    assert default["threshold"] == Model(tmp_path / "fold-1").rule.threshold != 0.5

    (tmp_path / "other.csv").write_text(
        corpus.read_text()
        .replace(",made,", ",other,")
        .replace("\n", f"\n{corpus_folder}/")[: -len(str(corpus_folder)) - 1]
    )
    given = ("--model", tmp_path / "fold-1", "--work", tmp_path / "given")
    assert "alarms an hour" in run("evaluate", tmp_path / "other.csv", *given)
    assert "was trained on: made" in CliRunner().invoke(main, ["evaluate", *map(str, (corpus, *given))]).stderr

    small = ("--pairs", 16, "--work", tmp_path)
    run("search", corpus, "--trials", 1, *small)
    resumed = run("search", corpus, "--trials", 2, *small)
    assert resumed.count(" trial ") == 2  # one more for each network
    table = run("study", corpus, "--recipe", recipe, "--models", tmp_path, *small)
    for method in ("NO-PAIRS", "searched", "Original Siamese", "One-shot SVM", "One-class SVM", "floorwatch's recipe"):
        assert method in table
    assert (tmp_path / "study.html").read_text().count("data:image/png") == 5
