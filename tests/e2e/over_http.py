"""Calls the server's HTTP port as a panel or a script would."""

import contextlib
import http.client
import json
import socket
from dataclasses import dataclass

import grpc
from google.protobuf import json_format, message_factory
from harness import METHODS, request_for

JSON = {"Content-Type": "application/json"}


def path_of(method):
    return f"/{METHODS[method].containing_service.full_name}/{method}"


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        assert self.headers["Lintel-Reason"] == self.json["reason"]
        return self.status, self.json["reason"]


def begin(server, path, body=b"", token=None, headers=None, verb="POST", tls=None):
    """Sends a request on a new connection, and gives the connection."""
    address = ("127.0.0.1", server.http_port)
    if tls:
        connection = http.client.HTTPSConnection(*address, timeout=60, context=tls)
    else:
        connection = http.client.HTTPConnection(*address, timeout=60)
    authorization = {"Authorization": f"Bearer {token}"} if token else {}
    connection.request(verb, path, body, authorization | (headers or {}))
    return connection


def ask(server, *request, **options):
    with contextlib.closing(begin(server, *request, **options)) as connection:
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def header_of(path, token, *lines):
    """A request's header, to be sent by hand."""
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}", *lines]
    return "\r\n".join([*lines, "", ""]).encode()


def connect(server):
    return socket.create_connection(("127.0.0.1", server.http_port), timeout=60)


def answer_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Answer(response.status, response.headers, response.read())


class HttpError(grpc.RpcError):
    """Looks as gRPC's errors do, so that one test can run over both."""

    def __init__(self, error):
        self.error = error

    def code(self):
        return grpc.StatusCode[self.error["code"].upper()]

    def details(self):
        return self.error["message"]

    def trailing_metadata(self):
        return [("lintel-reason", self.error["reason"])]


class Lines:
    """A stream's replies."""

    def __init__(self, connection, response, reply_type):
        self.cancel, self.response, self.reply_type = connection.close, response, reply_type

    def __iter__(self):
        return self

    def __next__(self):
        reply = json.loads(next(self.response))
        if "error" in reply:
            raise HttpError(reply["error"])
        return json_format.ParseDict(reply, self.reply_type())


class HttpClient:
    """As harness.Client, in JSON."""

    def __init__(self, server, token):
        self.server, self.token = server, token

    def stub(self, method):
        reply_type = message_factory.GetMessageClass(METHODS[method].output_type)

        def call(request):
            body = json_format.MessageToJson(request).encode()
            connection = begin(self.server, path_of(method), body, self.token, JSON)
            response = connection.getresponse()
            if response.status == 200 and METHODS[method].server_streaming:
                return Lines(connection, response, reply_type)
            with contextlib.closing(connection):
                reply = json.load(response)
            if response.status != 200:
                raise HttpError(reply)
            return json_format.ParseDict(reply, reply_type())

        return call

    def __getattr__(self, method):
        return lambda **fields: self.stub(method)(request_for(method, **fields))
