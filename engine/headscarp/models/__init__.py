"""The models, each of which turns a cell's inputs into a susceptibility index.

`base` defines their interface and `registry` lists them. Importing the registry loads none of torch, scikit-learn and
numba, because each model imports its training and prediction code inside its methods.
"""
