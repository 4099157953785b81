"""How much each signal counts. One set of round numbers serves every store."""

# A term's weight, beside 1 for a word of the question.
NAME = 0.25
"""A speaker's name. In a message it is mostly a greeting, and by someone else."""
NEAR_SPELLING = 0.5
"""Another form of one of the question's words, or what a typo may have meant."""
EARLIER = 0.5
"""A word that a follow-up borrows from the request before it."""
BESIDE = 0.2
"""A name that stands beside a subject to which conversations keep returning."""
TOPICALITY = 1.0
"""The power by which a word counts more if passages tend to repeat it."""
LONGEST = 1.25
"""A passage counts as at most so many times as long as the average. BREVITY sees to the rest."""
SAID_THEN = 2.0
"""Having been said on the days that the question names."""
ABOUT_THEN = 1.0
"""Speaking of a week that holds those days, and again for speaking of just them."""

MEANING = 1.0
"""What the passage nearest in meaning gains, beside 1 for the best match by words."""
NEAREST = 100
"""How many passages gain by their meaning, from the whole of it down to nothing."""

# What a passage gets of a term that it lacks, and that stands near it.
FROM_BEFORE = 0.6
"""An answer follows its question, and seldom repeats its words."""
FROM_AFTER = 0.4
FADE = 0.8
"""What is left of those two after a message of usual length. Short ones in a run take less."""
SESSION = 0.1
"""What every passage gets of each term that came up in its stretch of the session."""

# Factors on a passage's score.
OTHER_SPEAKER = 0.5
"""Said by someone other than whom the question is about."""
BREVITY = 0.2
"""The power by which a long message counts less."""
LATER_PASSAGE = 0.5
"""Not the start of its message, where a request or a reply says what it is about."""
CROWD = 2
"""So many passages of one sort are no crowd yet."""
CROWDING = 0.7
"""The power by which the n-th best of a crowd counts less: see `crowds.py`."""
OUTDATED = 0.5
"""Its note has since been replaced or removed."""

# What comes after the best matches: see `breadth.py`.
HEAD, HEAD_WITH_MEANING = 20, 40
"""So many of the best passages keep their places. Meaning finds good ones that words would not."""
STRETCH = 3.3
"""What a passage gains where matches lie thickest, beside 1 for the last of the best."""
OTHER_SIDE = 0.6
"""What a reply's best passage gets of its request's score, and the other way round."""

FLOOR = 0.02
"""A prompt gets no passage that scores less than this share of the best."""

# Similarity in meaning: about 0 for unrelated texts, and 1 for the same.
RELATED = 0.2
"""From here on, a passage matches without sharing a word."""

# How strong a match is. A pair holds the values at which its strength is 0 and 1.
SIMILARITY = (0.3, 0.5)
WORDS_HELD = (0.55, 0.85)
"""The share of the question's IDF that two neighbouring passages hold, and RARE_WORD."""
RARE_WORD = 0.17
"""What is added to that share for each rare word that they hold. A common one adds less."""
OPENING = (0.2, 0.75)
"""The same for an opening question, and how much of a rare word that counts as at the least."""
IN_BURSTS = (0.28, 0.38)
"""The share of a word's messages that come in bursts, by which it is a subject of the past."""
OPENED = (2, 4)
"""Or how many conversations open with it, if the request calls it "the" or "my" something."""
A_SUBJECT = 0.5
"""The least strength of a request that names such a subject."""
ANCHORED = 1.0
"""What is added to the strength if the question names a speaker, or a day that the store knows."""
