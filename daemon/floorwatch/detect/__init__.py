"""From samples to verdicts, with no clock or thread: resample, gate, embed, compare."""
