"""What several of this course's exercises share. `holdout release` puts it into each lab's file.

A lab gets the start of this file, and the sections that name it. Nothing here may give an answer.
"""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import tests as t

# %% Lab: 2-kfold-lecture, 4-kfold-lab


def require_own_splitter(function: Any) -> None:
    """Stop if a function of (rows, folds) has scikit-learn make its folds."""
    advice = "shuffle and cut the row numbers yourself. `KFold` comes in a later exercise."
    t.require_own_work(function, (2, 1), "k-fold cross-validation requires", advice)


# %% Lab: 1-mse-validation


INSURANCE_INPUTS = [
    *["smoker_yes", "age", "bmi", "children", "sex_male"],
    *["region_northwest", "region_southeast", "region_southwest"],
]


# The stand-ins' charges are rounded to so many decimals. That is near enough for every later
# exercise, and too far off to pass the one that they stand in for.
INSURANCE_DECIMALS = {"insurance": 2, "insurance_new": 1}


@functools.cache
def insurance_file() -> np.ndarray:
    path = t.data_path("insurance.csv")
    rows = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    rows["charges"] = rows["charges"].round(INSURANCE_DECIMALS["insurance"])
    return rows


def insurance_column(name: str) -> np.ndarray:
    """A column of the file, or a dummy such as `smoker_yes`."""
    source, _, category = name.partition("_")
    values = insurance_file()[source]
    return (values == category).astype(int) if category else values


def insurance_columns(*names: str) -> np.ndarray:
    return np.column_stack([insurance_column(name) for name in names]).astype(float)


def insurance_fits(predictions: Any, inputs: Any, target: Any, new: Any = None) -> bool:
    """Whether these are what least squares predicts for `new`, or else for `inputs`."""
    centre = inputs.mean(axis=0)
    slopes = np.linalg.pinv(inputs - centre) @ (target - target.mean())
    offsets = (inputs if new is None else new) - centre
    return t.close(predictions, target.mean() + offsets @ slopes, atol=0.1)


def insurance_stand_in_mse(actual: Any, predicted: Any) -> float:
    from sklearn.metrics import mean_squared_error

    return mean_squared_error(actual, predicted)


def insurance_order_split(notebook: dict[str, Any]) -> None:
    """If the four parts do not pair up, put features first, and the larger part first."""
    names = ["X_train", "X_test", "y_train", "y_test"]
    parts = [notebook.get(name) for name in names]
    shapes = [getattr(part, "shape", ()) for part in parts]
    is_target = [shape[1:] in ((), (1,)) for shape in shapes]
    if sum(is_target) != 2 or not all(shapes):
        return
    if is_target != sorted(is_target) or shapes[0][0] != shapes[2][0]:
        order = sorted(range(4), key=lambda place: (is_target[place], -shapes[place][0]))
        notebook.update(zip(names, (parts[place] for place in order), strict=True))
        print(
            "Your four parts were in the wrong order. They are now right for the later exercises.\n"
            "Correct your own cell too, since Exercise 14 is graded as you wrote it."
        )


def insurance_checkpoint(name: str, notebook: dict[str, Any]) -> None:
    """Replace the notebook's `name` with a stand-in, unless it is right. That earns no points."""
    import pandas as pd

    def table(*columns: str) -> pd.DataFrame:
        frame = pd.DataFrame({column: insurance_column(column) for column in columns})
        return frame.round({"charges": INSURANCE_DECIMALS[name]})

    check, stand_in = {
        "insurance": (check_insurance, lambda: table(*insurance_file().dtype.names)),
        "insurance_new": (insurance_check_dummies, lambda: table(*INSURANCE_INPUTS, "charges")),
        "compute_mse": (check_compute_mse, lambda: insurance_stand_in_mse),
    }[name]
    try:
        check(notebook.get(name, ...))
    except t._Brief:
        notebook[name] = stand_in()
        print(f"`{name}` is not right yet, so the rest of the lab will use a substitute.")
    else:
        print(f"Continuing with your own `{name}`.")


def insurance_check_table(name: str, table: Any, columns: list[str], advice: str) -> None:
    import pandas as pd

    t.attempted(**{name: table})
    t.require(
        isinstance(table, pd.DataFrame),
        f"`{name}` is a {type(table).__name__} and not a DataFrame.",
        "store the table that pandas returns.",
    )
    missing = [column for column in columns if column not in table]
    t.require(not missing, f"`{name}` lacks the columns {missing}.", advice)
    extra = [each for each in table if each not in columns or list(table).count(each) > 1]
    t.require(not extra, f"`{name}` should not have the columns {extra}.", advice)
    rows = len(insurance_file())
    t.require(
        len(table) == rows, f"`{name}` has {len(table)} rows and not {rows}.", "keep them all."
    )
    for column in columns:
        found, values = table[column], insurance_column(column)
        t.require(
            found.tolist() == values.tolist()
            if values.dtype.kind == "U"
            else t.close(found, values, atol=0.06 if column == "charges" else 0),
            f"The values in the column `{column}` do not match the file.",
            "compare a few rows with the file, and keep the rows in their order.",
        )
    charges = table["charges"].to_numpy(dtype=float)
    t.require(
        not t.close(charges, charges.round(INSURANCE_DECIMALS[name]), rtol=0),
        f"The charges in `{name}` are rounded, as they are in the checkpoint's substitute.",
        "run your own cell again, then this one.",
    )


@t.self_check
def check_insurance(insurance: Any) -> None:
    advice = "read the file with the default settings. Its first line holds the column names."
    insurance_check_table("insurance", insurance, list(insurance_file().dtype.names), advice)


def insurance_check_dummies(insurance_new: Any) -> None:
    advice = "replace all three text columns, drop the first category of each, and keep the rest."
    insurance_check_table("insurance_new", insurance_new, [*INSURANCE_INPUTS, "charges"], advice)


def insurance_check_mse(name: str, value: Any, errors: np.ndarray, advice: str) -> None:
    """Pass if `value` is the MSE of `errors`. Otherwise name the mistake that would give it."""
    t.require(np.size(value) == 1, f"{name} is not a single number.", "take the mean.")
    mse = np.linalg.norm(errors) ** 2 / len(errors)
    if t.close(value, mse, rtol=1e-5):
        return
    for wrong, problem, remedy in [
        (mse * len(errors), "is the sum of the squares", "divide by how many there are."),
        (np.sqrt(mse), "is the square root of the MSE", "leave the root out."),
        (np.abs(errors).mean(), "is the mean absolute error", "square the errors."),
        (errors.mean(), "is the mean of the plain errors", "square them first."),
        (errors.mean() ** 2, "is the square of the mean error", "square first, then average."),
    ]:
        t.require(not t.close(value, wrong, atol=1e-6), f"{name} {problem}.", remedy)
    divisor = mse * len(errors) / float(np.ravel(value)[0] or np.nan)
    t.require(
        not (0 < round(len(errors) - divisor, 6) < 10 and t.close(divisor, round(divisor))),
        f"{name} divides by less than the number of rows.",
        "divide by n. Neither n - 1 nor statsmodels' `mse_resid` gives the plain mean.",
    )
    t.require(False, f"{name} is not the MSE that the task asks for.", advice)


def insurance_own_arithmetic(compute_mse: Any) -> None:
    """Require that `compute_mse` does without `sklearn.metrics`."""
    advice = "write the arithmetic yourself, as in the last exercise."
    t.require_own_work(compute_mse, (np.array([np.nan]), np.ones(1)), "Input contains NaN", advice)


@t.self_check
def check_compute_mse(compute_mse: Any) -> None:
    import pandas as pd

    t.require(
        compute_mse is not insurance_stand_in_mse,
        "`compute_mse` is now the checkpoint's substitute, and not your answer.",
        "run your own cell again, then this one.",
    )
    for kind, actual, predicted in [
        (np.array, [3.0, 5.0, 10.0, 2.0], [1.0, 6.0, 6.0, 2.0]),
        (pd.Series, [0.5, -1.0, 4.0], [2.0, 1.5, 3.25]),
    ]:
        value = t.returned(compute_mse, kind(actual), kind(predicted))
        name = f"For {actual} and {predicted}, your result"
        advice = "use the arguments, not the notebook's variables. Subtract, square, then average."
        insurance_check_mse(name, value, np.subtract(actual, predicted), advice)
    insurance_own_arithmetic(compute_mse)


# %% Lab: 2-kfold-lecture


def lecture_seed(name: str) -> int:
    """The seed of the "line" or of the "wave"."""
    return json.loads(t.data_path("seeds.json").read_text())[name]


def lecture_wave() -> tuple[np.ndarray, np.ndarray]:
    """The notebook's 50 sorted points."""
    random = np.random.RandomState(lecture_seed("wave"))
    x = np.sort(random.uniform(0, 5, size=50))
    return x, 3 * np.sin(1.5 * x) + random.normal(0, 1, size=50)


LECTURE_LEAKS = [
    ("is scored on the training rows", "score on the validation rows."),
    ("comes from a model that saw the validation rows", "fit on each round's training rows only."),
]


LECTURE_SIGN = "undo scikit-learn's `neg`. An MSE is never negative."


def lecture_judge(name: str, value: Any, advice: str, leaks: bool = False) -> None:
    """Pass if `value` is the held-out MSE. Otherwise name the mistake that would give it."""
    values = np.asarray(value, dtype=float)
    if t.matches(name, values):
        return
    t.require(not t.matches(name, -values), f"`{name}` has the wrong sign.", LECTURE_SIGN)
    t.require(
        not t.matches(name, values**2),
        f"`{name}` is a square root of the MSE.",
        "leave the root out.",
    )
    for leak, (problem, remedy) in enumerate(LECTURE_LEAKS if leaks else []):
        t.require(not t.matches(f"{name}_leak_{leak}", values), f"`{name}` {problem}.", remedy)
    t.require(False, f"`{name}` is not the MSE that the task asks for.", advice)


# %% Lab: 3-classification-metrics


# Each name, and the other ways in which students write it.
SMS_MODELS = {
    "naive bayes": ["nb", "naïve bayes", "MultinomialNB"],
    "bagging": ["bag", "bag_mod", "BaggingClassifier"],
    "random forest": ["rf", "rf_mod", "forest", "RandomForestClassifier"],
    "adaboost": ["ada", "ada_mod", "AdaBoostClassifier"],
    "svm": ["svm_mod", "svc", "support vector machine"],
    "eager forest": ["eager", "eager random forest"],
}


SMS_METRICS = {
    "accuracy": [],
    "precision": [],
    "recall": ["sensitivity"],
    "f1": ["f", "f-measure", "f1-measure"],
}


SMS_DATA_NAMES = ("X_train", "X_test", "y_train", "y_test", "training_data", "testing_data")


@functools.cache
def sms_data() -> Any:
    """The lab's splits and word counts, made afresh from the data file."""
    import csv
    from types import SimpleNamespace

    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.model_selection import train_test_split

    path = t.data_path("SMSSpamCollection")
    sms = pd.read_csv(path, sep="\t", names=["label", "message"], quoting=csv.QUOTE_NONE)
    parts = train_test_split(sms["message"], (sms["label"] == "spam").astype(int), random_state=1)
    vectorizer = CountVectorizer()
    parts += [vectorizer.fit_transform(parts[0]), vectorizer.transform(parts[1])]
    data = SimpleNamespace(**dict(zip(SMS_DATA_NAMES, parts, strict=True)))
    data.fit_counts, data.val_counts, data.y_fit, data.y_val = train_test_split(
        data.training_data, data.y_train, stratify=data.y_train, random_state=2
    )
    return data


def sms_forms(actual: Any, preds: Any, *settings: float) -> list[tuple]:
    """A function's arguments as arrays, as Series, and like `(y_test, preds_nb)`."""
    import pandas as pd

    shuffled = 3 * np.random.default_rng(0).permutation(len(actual)) + 1
    return [
        (np.array(actual), np.array(preds), *settings),
        (pd.Series(np.array(actual)), pd.Series(np.array(preds)), *settings),
        (pd.Series(np.array(actual), index=shuffled), np.array(preds), *settings),
    ]


def sms_cases(counts: Any) -> list[list[tuple]]:
    """Made-up `(actual, preds)` in each form, for each row of TN, FP, FN and TP."""
    rng = np.random.default_rng(1)
    labels = (np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], row, axis=1) for row in counts)
    return [sms_forms(*rng.permutation(pairs, axis=1)) for pairs in labels]


def sms_result(function: Any, *args: Any) -> float:
    """The number that a function of the student's gives, or NaN if it is missing or fails."""
    try:
        return t.number("result", function(*(a.copy() if hasattr(a, "copy") else a for a in args)))
    except Exception:
        return np.nan


def sms_results(function: Any, cases: Any) -> Any:
    """`sms_result` with a row for each form, and a column for each case."""
    return np.transpose([[sms_result(function, *form) for form in case] for case in cases])


def sms_own_score(name: str, actual: Any, preds: Any, *settings: float) -> float:
    """What the student's earlier function gives, so that its mistake is not charged again.

    It is NaN if the function takes no notice of the predictions.
    """
    score = sms_result(t.own(name), actual, preds, *settings)
    return np.nan if score == sms_result(t.own(name), actual, 1 - preds, *settings) else score


def sms_calls_sklearn(function: Any) -> bool:
    """Whether a metric hands its labels to scikit-learn, which alone refuses `dtype=object`."""
    try:
        function(*(labels.astype(object) for labels in sms_cases([(4, 3, 2, 1)])[0][0]))
    except Exception as error:
        return "unknown" in str(error) and isinstance(error, ValueError)
    return False


def sms_flags(name: str, value: Any, part: str = "test") -> Any:
    """One 0 or 1 for each message of the test or the training set, as an array."""
    t.attempted(**{name: value})
    flags = np.squeeze(np.asarray(value))
    count = len(sms_data().y_test if part == "test" else sms_data().y_train)
    t.require(
        flags.shape == (count,),
        f"`{name}` has shape {flags.shape}, but there are {count} {part} messages.",
        f"give one value for each message of the {part} set.",
    )
    t.require(
        np.isin(flags, (0, 1)).all(),
        f"`{name}` holds values other than 0 and 1.",
        "give a yes or no for each message, not a probability or a word.",
    )
    return flags.astype(int)


def sms_require_earlier(exercise: str, **answers: Any) -> None:
    for name, value in answers.items():
        t.require(
            value is not ...,
            f"This exercise builds on `{name}`, which is still `...`.",
            f"finish Exercise {exercise} first.",
        )


def sms_label(label: Any) -> Any:
    """The lab's own spelling of a model's or a metric's name."""
    try:
        return t.choice("label", label, SMS_MODELS | SMS_METRICS)
    except t.NotRight:
        return label


def sms_entries(name: str, answer: Any, keys: Any) -> dict[str, Any]:
    """The answer's entries for these keys. A gap under another key is not their fault."""
    entries = {sms_label(key): answer[key] for key in getattr(answer, "keys", list)()}
    t.attempted(**{name: {key: entries[key] for key in keys if key in entries} or answer})
    t.require(
        entries.keys() >= set(keys),
        f"`{name}` is not a dict with the keys {', '.join(map(repr, keys))}.",
        "keep the keys as they were given, and replace only each `...`.",
    )
    return {key: entries[key] for key in keys}


def sms_choices(name: str, answer: Any, keys: Any, options: Any) -> dict[str, str]:
    entries = sms_entries(name, answer, keys)
    return {key: t.choice(f"{name}[{key!r}]", value, options) for key, value in entries.items()}


def sms_diagnose(
    value: Any, fits: Callable[[Any, float], bool], problem: str, advice: str, slips: Any = None
) -> None:
    """Stop unless `fits(value, tolerance)`. `slips` says, by its advice, which mistake was made."""
    if fits(value, 1e-6):
        return
    usual = {
        "give a fraction between 0 and 1, not a percentage.": fits(value / 100, 1e-4),
        "do not round the result.": any(
            t.close(value, np.round(value, digits), rtol=0) and fits(value, 0.51 * 10**-digits)
            for digits in range(2, 6)
        ),
    }
    made = [text for text, shown in ((slips or {}) | usual).items() if shown]
    t.require(False, problem, made[0] if made else advice)


def sms_fits(
    metric: str, actual: Any, flags: Any, beta: float = 1
) -> Callable[[float, float], bool]:
    """A test of whether a number, spread over the messages that the metric counts, adds up."""
    actual = np.asarray(actual)
    weights = {
        "accuracy": np.ones(len(actual)),
        "precision": flags,
        "recall": actual,
        "f1": flags + beta**2 * actual,
    }[metric]
    return lambda value, tolerance: bool(
        abs(weights @ (value - (actual == flags))) <= tolerance * weights.sum()
    )


def sms_lab_sized(actual: Any, preds: Any, *settings: float) -> list[tuple]:
    """The same arguments, repeated to the length of the test and of the validation set."""
    sizes = (len(sms_data().y_test), len(sms_data().y_val))
    return [(np.resize(actual, size), np.resize(preds, size), *settings) for size in sizes]


def sms_check_function(
    name: str, function: Any, cases: Any, lab_sized: Any, judge: Callable[[Any], None]
) -> None:
    """Have `judge` look at a function's results, and explain a failure by where it does work."""
    results = sms_results(function, cases)
    works = np.isfinite(results).all(axis=1)
    t.require(
        np.isfinite(results[0]).any()
        or not any(np.isfinite(sms_result(function, *args)) for args in lab_sized),
        f"`{name}` works only on data of the same shape as the lab's own.",
        "use only the function's arguments, not the notebook's variables or their sizes.",
    )
    if not works.any():
        for case in cases:
            t.number(f"{name}(...)", t.returned(function, *case[0]))
    first = results[works.argmax()]
    t.require(
        np.isfinite(first).any(),
        f"`{name}` gives {first[0]}.",
        "look for a division by zero. The labels are the numbers 0 and 1, not words.",
    )
    causes = {
        0: "divide with `/`, since `//` rounds down. And print your counts: is one of them 0?",
        1: "print your counts. `len` of a comparison counts False too, and `sum` only True.",
    }
    t.require(
        len(set(first)) > 1,
        f"`{name}` gives {first[0]:.6g} whatever it is asked.",
        causes.get(first[0], "use only its arguments, not the notebook's variables or a constant."),
    )
    try:
        judge(first)
    except t.NotRight:
        if works[0]:
            t.require_no_memory(function, cases[0][0], cases[1][0])
        raise
    t.require(
        works[0],
        f"`{name}` works on Series, but fails on arrays.",
        "arrays have no `.values` or `.iloc`. `np.asarray` makes an array of either kind.",
    )
    t.require(
        all(t.close(row, first) for row in results),
        f"`{name}` works on arrays, but not on a Series like `y_test`.",
        "a Series is indexed by label, not by position. `np.asarray` makes it an array.",
    )


def sms_check_names(question: str, names: Any, slips: list[str]) -> None:
    t.attempted(**{question: names})
    t.require(
        isinstance(names, set | frozenset | list | tuple)
        and all(isinstance(name, str) and name in SMS_DATA_NAMES for name in names),
        f"`{question}` is not a set of names in quotes.",
        f"put one or more of these in braces: {', '.join(map(repr, SMS_DATA_NAMES))}.",
    )
    wrong = [
        slip
        for name in sorted(names)
        for place, slip in enumerate(slips)
        if t.matches(f"{question}_slip_{place}", name)
    ]
    advice = wrong[0] if wrong else "name everything that you passed in the call, and no more."
    right = t.matches(question, sorted(set(names)))
    t.require(right, f"`{question}` does not name what the models were given.", advice)


@t.self_check
def test_one(models_fit_on: Any) -> None:
    unseen = "a model that has learned from the test set can no longer be tested on it."
    slips = ["these models need numbers, and cannot read raw text.", unseen, unseen, unseen]
    sms_check_names("models_fit_on", models_fit_on, slips)


@t.self_check
def test_two(models_predict_on: Any) -> None:
    seen = "a fair test uses messages that the model has not seen."
    slips = [
        "these models need numbers, and cannot read raw text.",
        "a model that is handed the labels has nothing to predict.",
        *[seen] * 3,
    ]
    sms_check_names("models_predict_on", models_predict_on, slips)


# A mistake is named only if it explains all three, since two mistakes can agree on one case.
SMS_COUNTS = ((10, 2, 5, 3), (2, 1, 4, 6), (7, 9, 3, 13))


def sms_check_metric(name: str, function: Any, reminder: str) -> None:
    tn, fp, fn, tp = np.transpose(SMS_COUNTS)
    total, spam, flagged = tn + fp + fn + tp, tp + fn, tp + fp
    p, r, y_test = tp / flagged, tp / spam, sms_data().y_test
    meanings = {
        "accuracy": (tn + tp) / total,
        "precision": p,
        "recall": r,
        "f1": 2 * tp / (spam + flagged),
        "the fraction of mistakes": (fp + fn) / total,
        "the fraction of spam, whatever is predicted": spam / total,
        "the fraction of all messages that are flagged": flagged / total,
        "the caught spam as a fraction of all the messages": tp / total,
        "a count of the right predictions": tn + tp,
        "a count of the caught spam": tp,
        "divided by the size of the test set, not of the arguments": (tn + tp) / len(y_test),
        "the precision of ham, but the positive class is spam": tn / (tn + fn),
        "the recall of ham, but the positive class is spam": tn / (tn + fp),
        "the F1 of ham, but the positive class is spam": 2 * tn / (2 * tn + fp + fn),
        "every right prediction, ham too, over the flags": (tn + tp) / flagged,
        "every right prediction, ham too, over the spam": (tn + tp) / spam,
        "the fraction of false alarms among the flags": fp / flagged,
        "the fraction of the spam that is missed": fn / spam,
        "every flag, right or wrong, over the spam": flagged / spam,
        "all the spam, caught or not, over the flags": spam / flagged,
        "TP / TP + FP, with no brackets around the denominator": 1 + fp,
        "TP / TP + FN, with no brackets around the denominator": 1 + fn,
        "2 P R / P + R, with no brackets around the denominator": 3 * r,
        "the ordinary mean of P and R": (p + r) / 2,
        "the geometric mean of P and R": np.sqrt(p * r),
        "half of F1, without the factor 2": tp / (spam + flagged),
    }

    def judge(values: Any) -> None:
        right = meanings[name]
        at = np.isclose(values, right, rtol=0, atol=1e-6).argmin()
        sms_diagnose(
            values,
            lambda value, tolerance: t.close(value, right, atol=tolerance),
            f"With TN = {tn[at]}, FP = {fp[at]}, FN = {fn[at]} and TP = {tp[at]}, "
            f"`{name}` gives {values[at]:.6g}, not {right[at]:.6g}.",
            f"work this case out on paper. {reminder}",
            {
                f"that is {meaning}. {reminder}": t.close(values, results, atol=1e-5)
                for meaning, results in meanings.items()
            },
        )

    cases = sms_cases(SMS_COUNTS)
    sms_check_function(name, function, cases, sms_lab_sized(*cases[0][0]), judge)


def sms_require_by_hand(name: str, function: Any) -> None:
    """Stop if a metric calls scikit-learn, unless it is `f1` and that is charged already."""
    excused = name == "f1" and any(
        sms_calls_sklearn(t.own(part)) for part in ("precision", "recall")
    )
    t.require(
        excused or not sms_calls_sklearn(function),
        f"`{name}` leaves the work to `sklearn.metrics`.",
        "count the messages yourself. You compare with scikit-learn in Exercise 6b.",
    )


@t.self_check
def sol_seven(seven_sol: Any) -> None:
    fits = ["shredder", "sorter", "contest", "fraud", "misleading"]
    for situation, metric in sms_choices("seven_sol", seven_sol, fits, SMS_METRICS).items():
        t.require(
            t.matches(situation, metric),
            f"Another metric fits {situation!r} better than {metric}.",
            "put TP = 0 into each formula, and see which can still be large."
            if situation == "misleading"
            else "ask which of TN, FP, FN and TP matter there, and find the formula made of those.",
        )


def sms_table(score_table: Any) -> Any:
    """The student's scores by the lab's own labels, with a row for each model that they scored."""
    import pandas as pd

    t.attempted(score_table=score_table)
    advice = "use the keys of `val_predictions` for rows, and the four metrics' names for columns."
    t.require(isinstance(score_table, pd.DataFrame | dict), "`score_table` is not a table.", advice)
    table = pd.DataFrame(score_table).rename(index=sms_label, columns=sms_label)
    table = table.T if table.index.isin(SMS_METRICS).any() else table
    for column in table.columns.difference(list(SMS_METRICS), sort=False):
        if (labels := table[column].map(sms_label)).isin(SMS_MODELS).any():
            table = table.set_axis(labels)
    for axis, names in enumerate((SMS_MODELS, SMS_METRICS)):
        if list(table.axes[axis]) == list(range(len(names))):  # No labels: take the lab's order.
            table = table.set_axis(list(names), axis=axis)
    table = table[table.index.isin(SMS_MODELS) & ~table.index.duplicated(keep="last")]
    t.require(len(table) > 1, "The rows of `score_table` are not named after the models.", advice)
    table = table.reindex(columns=list(SMS_METRICS)).apply(pd.to_numeric, errors="coerce")
    t.require(
        table.notna().any(axis=None),
        "`score_table` has no numbers under the metrics' names.",
        "name the columns as the task does, and call each metric on labels and predictions.",
    )
    t.require(
        table.nunique().max() > 1,
        "Every model has the same scores in `score_table`.",
        "score each row with that model's own predictions.",
    )
    return table


@t.self_check
def sol_eight(eight_sol: Any, score_table: Any) -> None:
    fits = ["bank", "archive", "helpline", "magazine"]
    choices = sms_choices("eight_sol", eight_sol, fits, SMS_MODELS)
    sms_require_earlier("8a", score_table=score_table)
    table = sms_table(score_table)
    for situation, model in choices.items():
        metric = next(name for name in SMS_METRICS if t.matches(situation, name))
        t.require(table[metric].notna().any(), "Your table lacks a metric.", "finish Exercise 8a.")
        t.require(
            t.close(table[metric].get(model), table[metric].max()),
            f"By your table, another model serves {situation!r} better than {model}.",
            "decide which one metric fits the situation, then find its highest score.",
        )


# %% Lab: 4-kfold-lab, 4b-tuning-and-leakage


@functools.cache
def news_labelled() -> tuple[Any, np.ndarray]:
    import pandas as pd

    lines = t.data_path("features.txt").read_text(encoding="utf-8").splitlines()
    rows = np.loadtxt(t.data_path("train.csv"))[:, 1:]
    table = pd.DataFrame(rows, columns=[line.split()[0] for line in lines])
    shares = pd.read_csv(t.data_path("train-targets.csv"))["Prediction"].to_numpy()
    return table.astype({"weekday": int, "category": int}), shares


def news_articles() -> Any:
    """A fresh copy of the labelled articles' features."""
    return news_labelled()[0].copy()


def news_shares() -> np.ndarray:
    """How often each labelled article was shared."""
    return news_labelled()[1].copy()


def news_baseline() -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The design matrix, labels and column names that the lab's models start from."""
    table = news_articles()
    days = np.eye(7)[table.pop("weekday")]
    names = [*table.columns, *(f"weekday_{day}" for day in range(7))]
    return np.hstack([table, days]), np.digitize(news_shares(), [1800]), names


def news_cv() -> Any:
    """A fresh copy of the notebook's `cv`."""
    from sklearn.model_selection import StratifiedKFold

    return StratifiedKFold(5, shuffle=True, random_state=91)


def news_five_scores(name: str, scores: Any) -> None:
    t.attempted(**{name: scores})
    t.require(
        np.size(scores) == 5,
        f"`{name}` should hold five scores, and it holds {np.size(scores)}.",
        "pass `cv=cv`, and keep each fold's score, not their mean.",
    )


def news_both_begun(**answers: Any) -> None:
    """Stop if one of an exercise's answers is there and the other is not."""
    waiting = [name for name in answers if t.own(name) is None]
    if len(waiting) == 1 and answers[waiting[0]] is not None:
        raise t.NotFinished(f"`{waiting[0]}` has no answer yet.\nTry: fill in its TODO too.")


def news_pairs(folds: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """`folds` as pairs of integer arrays, or a message that says why they are not."""
    t.require(
        isinstance(folds, list | tuple),
        "The pairs should be in a list.",
        "collect them with `list(...)`. A generator is empty after one pass.",
    )
    t.require(
        all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in folds),
        "Each item of the list should be a pair.",
        "give each round as `(train, test)`.",
    )
    t.require(
        not any(isinstance(part, set | tuple) for pair in folds for part in pair),
        "`train` and `test` should be lists or arrays: a set or a tuple cannot select rows.",
        "turn each into a list.",
    )
    pairs = [(np.array(list(train)), np.array(list(test))) for train, test in folds]
    for part in (part for pair in pairs for part in pair):
        t.require(
            part.size,
            "One of the pairs has an empty part.",
            "print the sizes for 15 rows in 10 folds. Rounding the fold size up, or to the "
            "nearest, can leave nothing for the last folds.",
        )
        t.require(
            part.ndim == 1 and part.dtype.kind in "iu",
            "`train` and `test` should each be a flat sequence of whole row indices.",
            "print one pair. Joining an empty list to an array turns its integers into floats.",
        )
    return pairs


def news_partition(folds: Any, n: int, k: int) -> np.ndarray:
    """Require k folds that test each of n rows once. Gives the index of each row's fold."""
    pairs = news_pairs(folds)
    t.require(
        len(pairs) == k,
        f"There should be {k} folds of the {n} rows, and there are {len(pairs)}.",
        "make exactly as many pairs as were asked for.",
    )
    t.require(
        k < 3 or any(len(train) >= len(test) for train, test in pairs),
        "In every pair, the first part is the smaller one.",
        "check the order: `(train, test)`.",
    )
    tested = np.concatenate([test for _, test in pairs])
    t.require(
        tested.min() >= 0 and tested.max() < n,
        f"Row indices should run from 0 to {n - 1}, and yours run from {tested.min()} to "
        f"{tested.max()}.",
        "count from 0, up to the number of rows that you were given.",
    )
    times = np.bincount(tested.astype(int), minlength=n)
    t.require(
        times.max() == 1,
        f"Row {times.argmax()} of {n} is in {times.max()} test folds.",
        "shuffle once, and cut that one order into pieces that do not overlap.",
    )
    t.require(
        times.min() == 1,
        f"Row {times.argmin()} of {n} is in no test fold.",
        f"{n} rows do not divide into {k} equal folds: what happens to the remainder?"
        if n % k
        else "check where each piece starts and ends.",
    )
    fold_of = np.empty(n, dtype=int)
    for number, (train, test) in enumerate(pairs):
        fold_of[test] = number
        t.require(
            not np.isin(test, train).any(),
            f"Round {number + 1} trains on some of its own test rows.",
            "leave the test rows out of `train`. Note that a position is not a row index.",
        )
        t.require(
            np.array_equal(np.sort(np.concatenate([train, test])), np.arange(n)),
            f"Round {number + 1} does not train on every other row exactly once.",
            "put every row that is not in `test` into `train`.",
        )
    return fold_of


def news_is_auc(auc: float, scores: Any) -> bool:
    """Whether `auc` is the fraction of (popular, unpopular) pairs that the scores put in order."""
    scores, labels = np.ravel(scores).astype(float), news_baseline()[1]
    negatives, positives = np.sort(scores[labels == 0]), scores[labels == 1]
    beaten = sum(np.searchsorted(negatives, positives, side).mean() for side in ("left", "right"))
    return t.close(auc, beaten / 2 / len(negatives), atol=1e-4)


# %% Lab: 4b-tuning-and-leakage


NEWS_CODES = ["weekday", "category"]


def news_noise() -> tuple[np.ndarray, np.ndarray]:
    """100 rows of 2,000 random numbers, and labels that have nothing to do with them."""
    return np.random.RandomState(0).standard_normal((100, 2000)), np.arange(100) % 2


# %% Lab: 5-challenge

CHALLENGE_SECONDS = 15  # To fit and predict. Grading allows twice as long, for a slower machine.
CHALLENGE_ROWS = 22_000
CHALLENGE_CLOSE, CHALLENGE_NEAR = 0.12, 0.18  # For all of the estimate's points, and for some.
CHALLENGE_STEPS = {1: (0.9, "constant"), 2: (0.65, "constant"), 3: (1.1, "reference")}

_challenge_memory: dict[str, tuple[Any, Any]] = {}


def challenge_data() -> tuple[Any, Any]:
    """Fresh copies of the training articles, a DataFrame, and their shares, a Series."""
    import pandas as pd

    articles = pd.read_csv(t.data_path("train.csv"))
    return articles, articles.pop("shares")


@functools.cache
def challenge_private() -> dict[str, Any]:
    """For grading: the private rows, and the baselines' predictions. Students lack the files."""
    import runpy

    seed = t.private_path("rows.seed")  # Only Holdout's judge is given one.
    return runpy.run_path(str(t.private_path("simulator.py")))["for_grading"](
        json.loads(t.private_path("truth.json").read_text()),
        int(seed.read_text()) if seed.exists() else 0,
        *challenge_data(),
    )


def challenge_losses(build_model: Any) -> dict[str, np.ndarray]:
    """For grading: the squared error of your "model" and of each baseline, on each private row."""
    predictions = {"model": challenge_predictions(build_model), **challenge_private()["baselines"]}
    target = np.log1p(challenge_private()["shares"])
    return {name: (np.log1p(each) - target) ** 2 for name, each in predictions.items()}


def challenge_errors(build_model: Any) -> dict[str, float]:
    losses, final = challenge_losses(build_model), ~challenge_private()["public"]
    return {name: float(np.sqrt(loss[final].mean())) for name, loss in losses.items()}


def challenge_passes(build_model: Any, step: int) -> bool:
    errors, (ratio, baseline) = challenge_errors(build_model), CHALLENGE_STEPS[step]
    return errors["model"] <= ratio * errors[baseline]


def challenge_predictions(build_model: Any) -> np.ndarray:
    """All of the test cells judge one fit, and none waits again for a model that failed."""
    # The judge gets a new reference to the function in each cell, but the repr stays the same.
    # Keeping the function stops a later one from getting its address, and so its repr.
    key = repr(build_model)
    if key not in _challenge_memory:
        outcome: Any = t.NotRight(
            "Your model was stopped before it finished.\nTry: a faster model."
        )
        try:
            with t.quietly():
                outcome = _challenge_run(build_model)
        except Exception as error:
            outcome = error
        finally:
            _challenge_memory[key] = build_model, outcome
    _, outcome = _challenge_memory[key]
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _challenge_run(build_model: Any) -> np.ndarray:
    """Predictions for the private rows or, without them, for as many rows from the sample."""
    import pandas as pd

    if t.private_path("truth.json").exists():
        new = challenge_private()["articles"].copy()
    else:
        sample = pd.read_csv(t.data_path("new-sample.csv"))
        new = sample.iloc[np.arange(CHALLENGE_ROWS) % len(sample)].reset_index(drop=True)
        # Among so many articles, some have counts that no training article has.
        for row, name in enumerate(["nb_words_content", "nb_links", "nb_images"]):
            new.loc[row, name] = challenge_data()[0][name].max() + 1
    articles, shares = challenge_data()
    with _challenge_clock(build_model):
        return _challenge_predict(_challenge_fit(build_model, articles, shares), new)


def _challenge_fit(build_model: Any, articles: Any, shares: Any) -> Any:
    t.require(
        not hasattr(build_model, "fit") or callable(build_model),
        "`build_model` is a model, and not a function.",
        "keep `def build_model():`, and return the model from it.",
    )
    with _challenge_calling("build_model()"):
        model = t.returned(build_model)
    t.require(
        hasattr(model, "fit") and hasattr(model, "predict") and not hasattr(model, "mro"),
        "`build_model()` does not return a model, with `fit` and `predict` methods.",
        "return the estimator itself, such as `Ridge()`: not its class, score or predictions.",
    )
    with _challenge_calling("build_model().fit(X, y)"):
        model.fit(articles, shares)
    return model


def _challenge_predict(model: Any, articles: Any) -> np.ndarray:
    with _challenge_calling("build_model().fit(X, y).predict(new_articles)"):
        result = model.predict(articles)
    try:
        predictions = np.squeeze(np.asarray(result, dtype=float))
    except (TypeError, ValueError):
        predictions = np.empty(())
    t.require(
        predictions.shape == (len(articles),),
        f"`predict` gave {f'shape {predictions.shape}' if predictions.ndim else 'no array'} "
        f"for {len(articles):,} articles.",
        "return one number for each row that `predict` is given, in the same order.",
    )
    t.require(
        np.isfinite(predictions).all(),
        "Some predictions are NaN or infinite.",
        "look for a division by zero, or the log of 0 or less: some columns hold 0.",
    )
    t.require(
        predictions.min() >= 0,
        "Some predictions are negative, and the RMSLE has no value for those.",
        "fit log(1 + shares), as `constant_model` does. If you do, compare `new_sample` with `X`.",
    )
    t.require(
        not 5 < np.median(predictions) < 10,
        "The predictions look like logarithms: a typical article has about 1,000 shares.",
        "transform them back with `np.expm1`. If you do, compare `new_sample` with `X`.",
    )
    return predictions


@contextlib.contextmanager
def _challenge_calling(call: str) -> Iterator[None]:
    try:
        yield
    except (t._Brief, NotImplementedError, NameError):  # The shared hints explain these.
        raise
    except Exception as error:
        raise t.NotRight(
            f"`{call}` raised {type(error).__name__}: {str(error)[:300]}\n"
            "Try: run it in a new cell, to see where. The model gets the raw columns of `X`, so "
            "all preparation belongs inside it, and must allow for values that `X` lacks."
        ) from error


class _ChallengeTimeIsUp(BaseException):
    """Not an Exception, so that the model's own `except` does not swallow it."""


@contextlib.contextmanager
def _challenge_clock(build_model: Any) -> Iterator[None]:
    """Limit processor time, so that it does not matter how busy the machine is."""
    import builtins
    import os
    import time

    limit = CHALLENGE_SECONDS * (2 if os.environ.get("NBGRADER_EXECUTION") == "autograde" else 1)
    # The judge holds only a reference to the function, and has a clock for the student's process.
    here = type(build_model) is type(_challenge_fit)
    clock = getattr(builtins, "holdout_clock", time.process_time)
    start, in_time = clock(), False
    with (
        contextlib.suppress(_ChallengeTimeIsUp),
        _challenge_one_core(limit) if here else contextlib.nullcontext(),
    ):
        yield
        in_time = clock() - start < limit
    t.require(
        in_time,
        f"Your model is too slow: to fit and to predict {CHALLENGE_ROWS:,} rows took more than "
        f"{limit} seconds of processor time.",
        "use a smaller model, predict all rows in one call, and tune outside `build_model`.",
    )


@contextlib.contextmanager
def _challenge_one_core(seconds: float) -> Iterator[None]:
    """Use one core, as the grader does, and stop after `seconds` of work where the system can."""
    import signal

    from joblib import parallel_config
    from threadpoolctl import threadpool_limits

    def stop(*_: Any) -> None:
        raise _ChallengeTimeIsUp

    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(parallel_config("sequential"))
        # Windows has no such timer, and only a main thread gets signals.
        with contextlib.suppress(AttributeError, ValueError):
            stack.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, stop))
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, seconds)
        yield


# %% Lab: 6-calibration-and-intervals


def on_arrays(function: Any, *arguments: Any) -> Any:
    """Call the student's function with an array in place of each list."""
    arrays = (np.array(each) if isinstance(each, list) else each for each in arguments)
    return t.returned(function, *arrays)


def require_own_metric(function: Any, *settings: Any) -> None:
    """Stop if a function of two arrays has scikit-learn do its work."""
    uneven = (np.array([0, 1, 1]), np.array([0, 1]), *settings)
    advice = "work it out with NumPy or plain Python."
    t.require_own_work(function, uneven, "inconsistent numbers of samples", advice)


def require_written(name: str, beside: str) -> None:
    """Stop if an exercise has two functions, and only the other one is written."""
    if t.own(name) is None and t.own(beside) is not None:
        raise t.NotFinished(f"`{name}` is still empty.\nTry: write it too, and run its cell.")


def require_result(
    what: str, value: Any, right: Any, slips: list[tuple[Any, str, str]], advice: str
) -> None:
    """Stop unless `value` is right. Each known slip is a (result, problem, remedy)."""
    if t.close(value, right, rtol=1e-4):
        return
    for wrong, problem, remedy in slips:
        t.require(not t.close(value, wrong, rtol=1e-4), f"{what} {problem}.", remedy)
    t.require(False, f"{what} should be {right}, and yours is {value!s:.150}.", advice)


def resampled(function: Any, *data: Any, n_resamples: int = 700) -> np.ndarray:
    """What a bootstrap function returns for this data. Stop unless it is a number a resample."""
    result = on_arrays(function, *data, n_resamples, np.random.default_rng(n_resamples))
    t.require(
        np.shape(result) == (n_resamples,),
        f"For {n_resamples} resamples, the result has shape {np.shape(result)}.",
        "collect one number for each of the `n_resamples` in a list that starts inside the "
        "function, and return it after the loop.",
    )
    return np.asarray(result, dtype=float)
