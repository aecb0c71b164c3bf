"""An OpenTelemetry collector on loopback."""

from concurrent.futures import ThreadPoolExecutor

import grpc


class Collector:
    def __init__(self):
        self.received = b""
        service = "opentelemetry.proto.collector.trace.v1.TraceService"
        methods = {"Export": grpc.unary_unary_rpc_method_handler(self.export)}
        self.server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, methods)])
        port = self.server.add_insecure_port("127.0.0.1:0")
        # For the server that is to send here.
        self.environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "OTEL_BSP_SCHEDULE_DELAY": "100"}

    def export(self, request, _):
        self.received += request
        return b""

    def children_of(self, traceparent):
        """How many spans have it as their parent. Its random ids stand in the messages as they are."""
        trace, parent = map(bytes.fromhex, traceparent.split("-")[1:3])
        return self.received.count(parent) if trace in self.received else 0

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop(None).wait()
