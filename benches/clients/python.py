"""Times the Python client on the DSA `echo`: python benches/clients/python.py ADDRESS ROWS"""

import json
import sys
import time

from lenswork import Job, TransformServer

TEXT = "RESISTOR 10KOHM 1% 0603 SMD"
WARM_UP_ROWS = 1000


def measure(job: Job, count: int) -> dict[str, float]:
    lines = [f"{number}\t{TEXT}" for number in range(1, count + 1)]
    begun = time.perf_counter()
    job_id = job.start_arr("Medium", "timing", "echo", lines, "")
    started = time.perf_counter()
    if [record.tab_sep_result for record in job.get_result_data(job_id, True)] != lines:
        raise RuntimeError("the rows came back changed")
    return {"start": started - begun, "read": time.perf_counter() - started}


def main(address: str, count: int) -> None:
    with TransformServer(address) as server:
        job = Job(server)
        measure(job, WARM_UP_ROWS)
        print(json.dumps(measure(job, count)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
