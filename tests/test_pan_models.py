"""The PAN paper's preprocessing, networks, ensemble and selection."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from ansp_lib import data
from ansp_lib.core.errors import InputError
from ansp_lib.data.job import jobs_of
from ansp_lib.features import ngrams
from ansp_lib.features.words import Vocabulary
from ansp_lib.lab.runs import execute
from ansp_lib.models.pan import ensemble, experiments, linear, networks, words
from ansp_lib.models.pan.search import Search, learner_of
from ansp_lib.models.pan.selection import five_folds, validation_splits
from ansp_lib.spec import Settings, Spec

SMALL = Settings(vectors="train", dimensions=16, hidden=8, rate=0.03, batch_size=8, epochs=4)
ROWS = {f"w{number}": number for number in range(1, 30)}
TABLE = np.random.default_rng(0).normal(size=(30, 6)) * (np.arange(30) > 0)[:, None]
VOCABULARY = Vocabulary(list(ROWS), TABLE)


def made_up(tweets, seed):
    chance = random.Random(seed)
    return [chance.choices([*ROWS, "unseen"], k=chance.randint(0, 9)) for _ in range(tweets)]


def untrained(model, authors):
    learner, settings = learner_of(model), replace(SMALL, layers=2, max_words=12)
    tweets = words.Tweets([[" ".join(tweet) for tweet in own] for own in authors], "qq")
    torch.manual_seed(0)
    return learner(learner.read(tweets, VOCABULARY, settings), settings).new_trainer()


def spreader(model, authors):
    return untrained(model, authors).predict(np.arange(len(authors)))[:, 1]


def test_preprocessing_drops_case_stop_words_and_punctuation():
    assert words.preprocess("The Ferry isn't LATE!!! #URL#", "en") == ["ferry", "late", "url"]
    assert words.preprocess("¿Cerró el puente de la ría?", "es") == ["cerró", "puente", "ría"]
    assert words.preprocess("the ferry", "qq") == ["the", "ferry"]


def test_the_celebrity_indicator_is_one_more_dimension_on_whole_names():
    tweet = words.preprocess("Will Plonk met Plonk's cat", "en", {("will", "plonk")})
    assert tweet == ["*plonk", "met", "plonk", "cat"]
    tweets = words.Tweets([["Will Plonk met Plonk's cat"]], "en", {("will", "plonk")})
    vocabulary = words.vocabulary_of(tweets, SMALL)
    rows, table = vocabulary.rows, vocabulary.table
    assert table[[rows[word] for word in tweet], 16].tolist() == [1, 0, 0, 0]
    assert np.array_equal(table[rows["*plonk"], :16], table[rows["plonk"], :16])
    assert ("zorb", "plonk") in words.celebrity_names(sample=True)


def test_most_frequent_words_break_ties_alphabetically():
    assert networks.most_frequent([["d", "c", "b"], ["d", "a"]], 3) == ["d", "a", "b"]


@pytest.mark.parametrize("model", ["rnn", "cnn"])
def test_shuffling_tweets_changes_nothing(model):
    authors = [made_up(20, seed) for seed in range(6)]
    shuffled = [random.Random(1).sample(tweets, len(tweets)) for tweets in authors]
    assert np.ptp(spreader(model, authors)) > 1e-4
    assert spreader(model, shuffled) == pytest.approx(spreader(model, authors), abs=1e-6)


@pytest.mark.parametrize("model", ["rnn", "cnn"])
def test_authors_of_any_size_do_not_affect_each_other(model):
    authors = [made_up(tweets, seed=5) for tweets in (0, 1, 7, 1000)]
    alone = [spreader(model, [author])[0] for author in authors]
    assert spreader(model, authors) == pytest.approx(alone, abs=1e-6)


def test_the_rnn_refuses_more_tweets_than_its_limit():
    with pytest.raises(InputError, match="at most 3,200"):
        networks.as_arrays([[["w1"]] * 3201], VOCABULARY)


def test_the_rnn_is_equation_1_packed_or_padded():
    tweets = [["w1", "w2", "w3"], ["w4"], ["w5", "w6"]]
    trainer = untrained("rnn", [tweets, made_up(5, 0)])
    network = trainer.model.eval()
    h = torch.stack([network.gru(network.table[[ROWS[w] for w in t]])[0][-1] for t in tweets])
    expected = network.classifier(network.weighting(h).sigmoid().softmax(0)[:, 0] @ h)
    assert torch.allclose(network(trainer.data)[0], expected, atol=1e-6)
    network.packed_states = network.padded_states
    assert torch.allclose(network(trainer.data)[0], expected, atol=1e-6)


@pytest.mark.parametrize("layers", [1, 2])
def test_the_packed_gru_has_the_states_and_gradients_of_torchs(layers):
    network = networks.TweetRNN(VOCABULARY.table, Settings(hidden=5, layers=layers))
    generator = torch.Generator().manual_seed(0)
    tokens = torch.randint(len(VOCABULARY.table), (30, 7), generator=generator)
    sizes = torch.randint(8, (30,), generator=generator)
    results = []
    for states in (network.packed_states, network.padded_states):
        last = states(tokens, sizes)[sizes > 0]
        results.append([last, *torch.autograd.grad(last.square().sum(), network.gru.parameters())])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_the_linear_model_is_scikit_learns():
    counts = ngrams.count_hashed(["a b b", "a c", "a b c", "b c c d", "a a"] * 2, ngrams.Words())
    labels = np.array([1, 0, 1, 0, 1] * 2)
    fitted = linear.fit(counts, labels, LogisticRegression())
    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, fitted["columns"]])
    expected = LogisticRegression().fit(features, labels).decision_function(features)
    assert linear.margins(fitted, counts) == pytest.approx(expected)


def test_the_ensemble_rule_and_its_thresholds():
    network, scores = np.array([0.9, 0.9, 0.2, 0.2]), np.array([0.1, 0.4, 0.6, 0.9])
    assert ensemble.decide(network, scores, 0.2, 0.8).tolist() == [0, 0.9, 0.2, 1]
    assert ensemble.choose_thresholds(network, scores, np.array([1, 1, 0, 0])) == (0, 1)
    low, high = ensemble.choose_thresholds(network, scores, np.array([0, 1, 0, 1]))
    assert 0.1 < low <= 0.4 and 0.6 <= high < 0.9


@pytest.mark.parametrize("among", ["deciles", "all"])
def test_each_pairs_gain_is_what_the_rule_wins(among):
    chance = np.random.default_rng(0)
    network, scores, labels = chance.random(40), chance.random(40).round(1), np.arange(40) % 2
    pairs = ensemble.threshold_pairs(scores, among)
    right = [np.sum((ensemble.decide(network, scores, *pair) > 0.5) == labels) for pair in pairs]
    assert ensemble.gains(network, scores, labels, pairs).tolist() == [n - right[0] for n in right]


def test_any_threshold_can_flag_one_author_where_a_decile_cannot():
    scores, labels = np.linspace(0.1, 0.9, 100), np.arange(100) == 99
    assert ensemble.choose_thresholds(np.zeros(100), scores, labels) == (0, 1)
    low, high = ensemble.choose_thresholds(np.zeros(100), scores, labels, "all")
    assert low == 0 and scores[98] < high < scores[99]


def test_a_search_is_keyed_on_the_vectors_content_and_on_no_particular_gpu(tmp_path, monkeypatch):
    keys, file = [], tmp_path / "vectors.txt"
    monkeypatch.setattr("ansp_lib.models.pan.search.cached", lambda key, _: keys.append(key))
    corpus, settings = words.Corpus([["a"]], np.array([0]), "en"), Settings(vectors=str(file))
    for content, device in [("a 1 2", "cuda"), ("a 1 2", "cuda:1"), ("a 2 1", "cuda")]:
        file.write_text(content)
        Search(corpus, "rnn", [settings], device, 0).training(settings, np.arange(1))
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_stop_words_are_spacys(language):
    from spacy.util import get_lang_class

    assert words.stop_words(language) == get_lang_class(language).Defaults.stop_words


def test_the_prose_reads_the_most_suspect_tweet_and_the_formula_the_least():
    classifier = ensemble.fit_classifier(*ensemble.pheme(sample=True))
    rumour, news = "shocking miracle", "secret banned"
    scores = ensemble.author_scores(classifier, [[rumour], [news], [news, rumour]])
    high, low, _ = scores["prose"]
    assert high > 0.5 > low
    assert (scores["prose"][2], scores["formula"][2]) == (high, low)


@pytest.mark.parametrize("seed", range(3))
def test_inner_folds_never_touch_the_test_fold_and_share_ten_trainings(seed):
    groups, labels = np.random.default_rng(seed).integers([40, 2], size=(60, 2)).T
    outer, trainings = five_folds(groups, labels, seed), set()
    for fold, (train, test) in enumerate(outer):
        inner = validation_splits(outer, fold, "clean")
        assert sorted(np.concatenate([held for _, held in inner])) == list(train)
        for fitted, held in inner:
            assert not set(groups[fitted]) & {*groups[held], *groups[test]}
            trainings.add(tuple(fitted))
    assert len(trainings) == 10


@pytest.mark.parametrize("reading", ["none", "prose"])
def test_under_clean_a_folds_own_labels_cannot_change_its_predictions(reading):
    spec = Spec("pan-en", "clean", "cnn", SMALL, sample=True).but(ensemble=reading, epochs=3)
    jobs = jobs_of(spec)
    flipped = jobs[0].labels.copy()
    flipped[jobs[0].fold.test] ^= 1
    before = experiments.searched(jobs)[0]
    after = experiments.searched([replace(job, labels=flipped) for job in jobs])[0]
    assert np.array_equal(before.test, after.test) and before.details == after.details


@pytest.mark.parametrize("model", ["svm", "cnn"])
def test_the_official_test_set_is_scored_and_its_labels_choose_nothing(model):
    candidates = (replace(SMALL, rate=1e-6, c=1e-6), SMALL)
    spec = Spec("pan-en", "official", model, SMALL, candidates=candidates, sample=True)
    (job,) = jobs_of(spec.but(ensemble="prose", thresholds="all"))
    for rows, name in ((job.fold.train, "pan-en"), (job.fold.test, "pan-en-test")):
        assert job.frame["id"][rows].tolist() == data.load(name, sample=True)["id"].tolist()
    flipped = job.labels.copy()
    flipped[job.fold.test] ^= 1
    (before,), (after,) = (experiments.searched([j]) for j in (job, replace(job, labels=flipped)))
    assert np.array_equal(before.test, after.test) and before.details == after.details
    assert np.mean(before.test.argmax(1) == job.labels[job.fold.test]) > 0.8


def test_under_paper_every_fold_takes_the_option_with_the_best_mean():
    candidates = (replace(SMALL, rate=1e-6), SMALL)
    record = execute(Spec("pan-es", "paper", "rnn", SMALL, candidates=candidates, sample=True))
    options = zip(*(fold["options"] for fold in record.details), strict=True)
    accuracies = [np.mean([*map(int, "".join(o))] == record.test.gold) for o in options]
    assert len(accuracies) == 8
    assert {fold["chosen"] for fold in record.details} == {np.argmax(accuracies)}
    assert record.test.accuracy == max(accuracies) > 0.8


def test_an_epochs_option_equals_a_training_that_stops_there():
    corpus, rows = (
        experiments.corpus_of(jobs_of(Spec("pan-en", model="rnn", sample=True))[0]),
        np.arange(30),
    )
    long, short = (Search(corpus, "rnn", [replace(SMALL, epochs=n)], "cpu", 0) for n in (4, 2))
    assert long.options[1] == (SMALL, 2)
    assert np.array_equal(long.scores(rows)[1, 30:], short.scores(rows)[-1, 30:])


@pytest.mark.parametrize("model", ["svm", "best"])
def test_the_linear_models_learn_the_sample(model):
    assert execute(Spec("pan-en", "clean", model, SMALL, sample=True)).test.accuracy > 0.85


def test_the_ensemble_is_english_only():
    with pytest.raises(InputError, match="pan-en alone"):
        execute(Spec("pan-es", model="cnn", sample=True).but(ensemble="prose"))
