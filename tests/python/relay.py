"""A gRPC relay before a real server, which records calls and spoils their replies on request."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc


class Relay(grpc.GenericRpcHandler):
    def __init__(self, server):
        self.upstream = server.connect()
        self.calls, self.faults, self.stopping = [], [], threading.Event()
        self.listener = grpc.server(ThreadPoolExecutor(8), [self])
        self.port = self.listener.add_insecure_port("127.0.0.1:0")
        self.address = f"127.0.0.1:{self.port}"
        self.listener.start()

    def spoil(self, how, after=0, times=1):
        """The next calls reach the server, but after so many messages the reply is "lost", or
        "ends" as if whole, or "hangs"."""
        self.faults += [(how, after)] * times

    def service(self, details):
        def forward(requests, context):
            self.calls.append(details.method.rpartition("/")[2])
            how, after = self.faults.pop(0) if self.faults else (None, None)
            token = [pair for pair in details.invocation_metadata if pair[0] == "authorization"]
            call = self.upstream.stream_stream(details.method)(requests, metadata=token)
            context.add_callback(call.cancel)
            try:
                for number, reply in enumerate(call):
                    if number == after:
                        break
                    yield reply
            except grpc.RpcError as error:
                context.set_trailing_metadata(error.trailing_metadata())
                context.abort(error.code(), error.details())
            if how == "hangs":
                self.stopping.wait()
            if how == "lost":
                context.abort(grpc.StatusCode.UNAVAILABLE, "The reply was lost.")

        return grpc.stream_stream_rpc_method_handler(forward)

    def close(self):
        self.stopping.set()
        self.listener.stop(0).wait()
        self.upstream.close()
