"""`canary audit`: what became of each hook's output, in the transcripts that a person has."""
