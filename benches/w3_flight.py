"""W3's limit: an Arrow Flight server that holds the table in memory. It prints its port, and ends with its input."""

import sys
from typing import Any

import pyarrow as pa
from pyarrow import flight

BATCH_ROWS = 16_384


def main(path: str) -> None:
    with pa.OSFile(path, "rb") as file:
        whole = pa.ipc.open_stream(file).read_all().combine_chunks()
    table = pa.Table.from_batches(whole.to_batches(BATCH_ROWS))

    class Server(flight.FlightServerBase):
        def do_get(self, context: Any, ticket: Any) -> flight.RecordBatchStream:
            return flight.RecordBatchStream(table)

    with Server("grpc://127.0.0.1:0") as server:
        print(server.port, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(sys.argv[1])
