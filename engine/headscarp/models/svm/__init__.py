"""The support vector machine, `svm`. Start with `model`, which loads none of scikit-learn, numba and torch."""
