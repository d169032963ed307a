"""Link prediction: the evidence for a link, and its weights."""
