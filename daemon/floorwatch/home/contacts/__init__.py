"""Who is called when. Repeats, escalation, back-off and quotas are written here once, for every channel.

Nothing is queued. After each input, the home works out what each contact should have been told and has not, and asks
for that. So a restart or an outage loses nothing, and no call for a closed alarm can be left waiting.
"""
