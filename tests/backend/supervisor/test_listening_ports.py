"""The embedded servers and the workers expose no TCP port."""

import psutil


def list_connections(process):
    try:
        return process.net_connections()
    except psutil.NoSuchProcess, psutil.AccessDenied:
        return []


def test_only_the_api_port_listens_and_only_on_loopback(server):
    connections = [connection for process in server.list_descendants() for connection in list_connections(process)]
    addresses = [connection.laddr for connection in connections if connection.status == "LISTEN"]
    assert {f"http://{address.ip}:{address.port}" for address in addresses} == {server.address}
    assert server.address.startswith("http://127.0.0.1:")
