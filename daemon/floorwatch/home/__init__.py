"""Every rule of the home, with no I/O, clock or thread: verdicts, commands, reports and the time in, events out."""
