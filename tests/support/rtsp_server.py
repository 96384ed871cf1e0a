"""GStreamer's RTSP server on loopback, for Debian's own Python.

usage: rtsp_server.py PORT WAV USER PASSWORD tcp|udp
"""

import sys

import gi

gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

port, wav, user, password, transport = sys.argv[1:]
Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{wav}" ! wavparse ! audioconvert ! rtpL16pay name=pay0 pt=96 )')
factory.set_protocols(getattr(GstRtsp.RTSPLowerTrans, transport.upper()))
rights = "user, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"
factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
token.set_string("media.factory.role", "user")
auth.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), token)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.set_auth(auth)
server.get_mount_points().add_factory("/audio", factory)
server.attach(None)
print("ready", flush=True)
GLib.MainLoop().run()
