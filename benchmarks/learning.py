"""The accuracy and speed of the learners, beside wittgenstein, scikit-learn and pyAgrum.

    python benchmarks/learning.py TABLES NETWORKS

TABLES is a folder of CSV files whose last column is the class. NETWORKS is a folder with alarm.bif, gzipped
or not. Times are CPU seconds, and everything runs on one thread.
"""

import argparse
import re
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum
import wittgenstein
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import whyso
from whyso.learn import RuleClassifier

FEWEST_ROWS = 100
MOST_CLASSES = 20
SAMPLED_ROWS = 20_000


def timed(work, *arguments, **keywords):
    start = time.process_time()
    result = work(*arguments, **keywords)
    return result, time.process_time() - start


def filled(train, test):
    """For the peers: an empty cell is the training median, or a category of its own."""
    fillers = train.median(numeric_only=True).to_dict()
    fillers = {name: fillers.get(name, "(empty)") for name in train}
    return train.fillna(fillers), test.fillna(fillers)


def by_whyso(train, classes, test):
    estimator, seconds = timed(RuleClassifier().fit, train, classes)
    predicted = estimator.predict(test)
    written = estimator.learned_.load().score(test).iloc[:, 0]
    is_decided = written.notna().to_numpy()
    if written[is_decided].tolist() != predicted[is_decided].tolist():
        raise SystemExit("the written file and the estimator disagree")
    if test[~is_decided].notna().all(axis=1).any():
        raise SystemExit("the written file leaves a complete row undecided")
    if not is_decided.all():
        print(
            f"  an empty cell leaves {(~is_decided).sum()} of {len(test)} rows undecided in the written file"
        )
    return predicted, estimator.n_rules_, seconds


def by_ripper(train, classes, test):
    (usual, rare), (train, test) = classes.value_counts().index, filled(train, test)
    estimator = wittgenstein.RIPPER(random_state=0)
    _, seconds = timed(estimator.fit, train, classes, pos_class=rare)
    return np.where(estimator.predict(test), rare, usual), len(estimator.ruleset_), seconds


def by_cart(train, classes, test):
    coded = pd.get_dummies(pd.concat(filled(train, test)))
    estimator, seconds = timed(DecisionTreeClassifier(random_state=0).fit, coded[: len(train)], classes)
    return estimator.predict(coded[len(train) :]), estimator.get_n_leaves(), seconds


def cross_validated(learner, table, seed):
    """The mean accuracy, number of rules and time of five folds."""
    features, classes, results = table.iloc[:, :-1], table.iloc[:, -1], []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(features, classes):
        predicted, rules, seconds = learner(features.iloc[train], classes.iloc[train], features.iloc[test])
        results.append((np.mean(predicted == classes.iloc[test]), rules, seconds))
    return np.mean(results, axis=0)


def compare_rules(tables, seed):
    def cell(figures):
        return "{:.4f} {:5.1f} {:6.3f} s".format(*figures)

    print(f"{'accuracy, rules, time':26}{'whyso':24}{'RIPPER':24}{'CART':24}faster than RIPPER")
    two_classes = []
    for name, table in tables.items():
        ours, cart = cross_validated(by_whyso, table, seed), cross_validated(by_cart, table, seed)
        if table.iloc[:, -1].nunique() == 2:
            two_classes.append((ours, ripper := cross_validated(by_ripper, table, seed), cart))
            print(f"{name:26}{cell(ours):24}{cell(ripper):24}{cell(cart):24}{ripper[2] / ours[2]:.1f}x")
        else:
            print(f"{name:26}{cell(ours):48}{cell(cart)}")
    totals = np.sum(two_classes, axis=0) / [len(two_classes), 1, 1]
    cells = "".join(f"{cell(figures):24}" for figures in totals)
    print(f"{'two classes: mean, sums':26}{cells}{totals[1, 2] / totals[0, 2]:.1f}x")


def compare_bayes(tables):
    print("\nnaive Bayes: the greatest difference from CategoricalNB")
    for name, table in tables.items():
        if table.select_dtypes("number").empty:
            table = table.fillna("(empty)")
            codes = OrdinalEncoder().fit_transform(table.iloc[:, :-1])
            peer = CategoricalNB(alpha=1).fit(codes, table.iloc[:, -1])
            columns = [f"{table.columns[-1]}={value}" for value in peer.classes_]
            ours = whyso.learn.bayes(table, folds=0).load().score(table)[columns].to_numpy()
            print(f"{name:26}{abs(ours - peer.predict_proba(codes)).max():.0e}")


def compare_losses(paths, seed):
    print(f"\n{'held-out log-loss':26}{'network':10}naive Bayes")
    losses = {}
    for path in paths:
        target = pd.read_csv(path, nrows=0).columns[-1]
        learners = whyso.learn.network, whyso.learn.bayes
        losses[path.stem] = [each(path, target, folds=5, seed=seed).validation.log_loss for each in learners]
    for name, (network, bayes) in (losses | {"mean": np.mean(list(losses.values()), axis=0)}).items():
        print(f"{name:26}{network:<10.3f}{bayes:.3f}")


def by_hill_climbing(path):
    learner = pyagrum.BNLearner(str(path))
    learner.setNumberOfThreads(1)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    return {frozenset(map(learner.nameFromId, arc)) for arc in learner.learnDAG().arcs()}


def edges_in(text):
    families = re.findall(r"(?m)^chance (\w+) given (.*)", text)
    return {frozenset((child, parent)) for child, parents in families for parent in parents.split(", ")}


def compare_structures(model, samples, scratch):
    whyso.load(model).save(scratch / "true.bif")
    network, path = pyagrum.loadBN(str(scratch / "true.bif")), scratch / "sample.csv"
    true = {frozenset(network.variable(end).name().lower() for end in arc) for arc in network.arcs()}

    def cell(edges, seconds):
        edges = {frozenset(map(str.lower, edge)) for edge in edges}
        return f"{len(edges & true)} {len(edges - true):3} {seconds:6.2f} s"

    print(f"\n{f'of {len(true)}: found, extra, time':26}{'whyso':24}{'whyso, BIC':24}pyAgrum, BIC")
    for seed in range(1, samples + 1):
        pyagrum.initRandom(seed)
        generator = pyagrum.BNDatabaseGenerator(network)
        generator.setRandomVarOrder()
        generator.drawSamples(SAMPLED_ROWS)
        generator.toCSV(str(path))
        runs = [timed(whyso.learn.network, path, score=score) for score in ("bdeu", "bic")]
        cells = "".join(f"{cell(edges_in(learned.text), seconds):24}" for learned, seconds in runs)
        print(f"{f'sample {seed}':26}{cells}{cell(*timed(by_hill_climbing, path))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, metavar="TABLES")
    parser.add_argument("networks", type=Path, metavar="NETWORKS")
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    parser.add_argument("--samples", type=int, default=5, help="how many tables to draw from the network")
    arguments = parser.parse_args()
    tables = {}
    for path in sorted(arguments.tables.glob("*.csv")):
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        if len(table) >= FEWEST_ROWS and 2 <= table.iloc[:, -1].nunique() <= MOST_CLASSES:
            tables[path.stem] = table
    models = sorted(arguments.networks.glob("alarm.bif*"))
    if not tables or not models:
        parser.error("TABLES must hold CSV files of examples, and NETWORKS alarm.bif")
    warnings.filterwarnings("ignore", module="wittgenstein")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        compare_rules(tables, arguments.seed)
        compare_bayes(tables)
        compare_losses([arguments.tables / f"{name}.csv" for name in tables], arguments.seed)
        compare_structures(models[0], arguments.samples, Path(scratch))


if __name__ == "__main__":
    main()
