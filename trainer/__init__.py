"""Records, bridge simulation, features, SVM tuning, evaluation and the model file."""
