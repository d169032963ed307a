"""From a corpus and options to posterior means: the plan, the search, the trials and the run."""
