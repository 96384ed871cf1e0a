"""Evidence for a period: what became of the alarms, how fast they were answered, and when nobody would have heard."""
