"""false_hub.py COMMAND...: on port 7000, answers one request with what the command prints."""
import socket
import subprocess
import sys

with socket.create_server(("127.0.0.1", 7000)) as server:
    server.settimeout(60)
    client, _ = server.accept()
    request = client.makefile("rb").readline()
    client.sendall(subprocess.run(sys.argv[1:], input=request, stdout=subprocess.PIPE).stdout)
