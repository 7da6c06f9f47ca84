"""From labelled recordings to a scored model, in one pass. `train.py` reads as its table of contents.

    reading      the recordings, their labels, and the recipe; for a machine file, `machines` goes on
    preparation  the stages, simulated faults beside the real ones, and the `corpus` of features
    splits       which windows go to which side
    fitting      one model: its `inputs`, its network (`sharing` it among channels), `guards` and `relief`
    validation   the folds, and the score on what they held out

`comparison` makes the same pass for other folds or recipes, and `likeness` holds it to a fielded shape.
"""
