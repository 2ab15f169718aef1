"""Text in, answers out, for any `Engine`: a published model, a fitted head or a run of ours."""
