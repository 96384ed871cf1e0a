"""The contacts' phones. Each channel only sends and listens; home/contacts/ decides what is sent, and when."""
